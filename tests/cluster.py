"""A throw-away PostgreSQL server on loopback, made from the installed binaries."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

# PostgreSQL refuses to run as root.
SERVER_USER = "nobody" if os.getuid() == 0 else None


def server_binaries():
    """The folder that holds initdb and pg_ctl, or None."""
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
