"""An S3 server on loopback, and a relay in front of it that counts bytes and can fail."""

import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

SECRET = "not-a-real-secret-key"
_SERVE = """
import logging, sys
from moto.server import ThreadedMotoServer
logging.disable()
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
print(server.get_host_and_port()[1], flush=True)
sys.stdin.read()
"""


def environment(port):
    """With these, a client talks to that port and looks up nothing elsewhere."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "AWS_MAX_ATTEMPTS": "2",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


@contextmanager
def s3_server():
    """Gives its port. It ends when its standard input does, and so with this process."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _SERVE], **pipes) as server:
        try:
            yield int(server.stdout.readline())
        finally:
            server.kill()


class Relay(socketserver.ThreadingTCPServer):
    """`on_request` and `on_reply` are called before each piece is passed on. Raising cuts it."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self._server_port = self.server_address[1], server_port
        self.sent, self.on_request, self.on_reply = 0, len, lambda: None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, client, address):
        with socket.create_connection(("127.0.0.1", self._server_port)) as server:
            threading.Thread(target=self._forward, args=[client, server], daemon=True).start()
            with suppress(OSError):
                while data := server.recv(2**14):
                    self.on_reply()
                    self.sent += len(data)
                    client.sendall(data)
                client.shutdown(socket.SHUT_RDWR)

    def _forward(self, client, server):
        with suppress(OSError):
            while data := client.recv(2**16):
                self.on_request(data[:300].decode(errors="replace"))
                server.sendall(data)
        with suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)

    def die_after(self, size):
        """From so many more bytes on, every reply is cut, as if the server had been killed."""
        limit = self.sent + size

        def check():
            if self.sent > limit:
                raise ConnectionError

        self.on_reply = check
