"""A throw-away PostgreSQL server and PgBouncer on loopback, made from the installed binaries."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

# PostgreSQL refuses to run as root.
SERVER_USER = "nobody" if os.getuid() == 0 else None


def server_binaries():
    """The folder that holds initdb and pg_ctl, or None. The first on the PATH wins."""
    found = [*sorted(Path("/usr").glob("pgsql-*/bin/initdb"))]
    found += sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (found and found[-1])
    return Path(initdb).resolve().parent if initdb else None


def reserve_port():
    """A free port, and the socket that keeps others from drawing it while the server is down."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform != "linux":  # only Linux lets the server bind beside it
        holder.close()
    return port, holder


class Cluster:
    """`with Cluster() as cluster:` runs a server with these settings at `cluster.url`."""

    def __init__(self, **settings):
        self.port, self._holder = reserve_port()
        self.password = secrets.token_hex(8)
        self.url = f"postgresql://sqlmine:{self.password}@127.0.0.1:{self.port}/postgres"
        self.settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            **settings,
        }

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="sqlmine-postgres-"))
        try:
            if SERVER_USER:
                shutil.chown(self.folder, SERVER_USER)
            (self.folder / "password").write_text(self.password)
            (self.folder / "password").chmod(0o644)
            flags = "-U sqlmine --pwfile=password -A scram-sha-256 -E UTF8 --locale=C --no-sync"
            self._run("initdb", *flags.split())
            with (self.folder / "data" / "postgresql.conf").open("a") as file:
                file.writelines(f"{name} = '{value}'\n" for name, value in self.settings.items())
            self.start()
        except BaseException:
            self._holder.close()
            shutil.rmtree(self.folder)
            raise
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop()
        self._holder.close()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [server_binaries() / program, "-D", "data", *arguments]
        done = subprocess.run(
            command, cwd=self.folder, user=SERVER_USER, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr}")


def pgbouncer_binary():
    return shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def pgbouncer(url, **settings):
    """A pooler in front of the database at this SQLAlchemy URL. Gives the URL to reach it by."""
    port, holder = reserve_port()
    with holder, tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text(f'"{url.username}" "{url.password}"\n')
        settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": ""}
        settings |= {"auth_type": "plain", "auth_file": "users"}
        lines = ["[databases]", f"* = host={url.host} port={url.port or 5432}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in settings.items()]
        Path(folder, "pooler.ini").write_text("\n".join(lines))
        command = [pgbouncer_binary(), "--quiet", "pooler.ini"]
        with subprocess.Popen(command, cwd=folder, user=SERVER_USER) as pooler:
            try:
                while not _answers(port):
                    assert pooler.poll() is None
                    time.sleep(0.02)
                yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
            finally:
                pooler.kill()


def _answers(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
