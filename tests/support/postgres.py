"""A throwaway PostgreSQL server on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

KEPT = 3


def free_port():
    """One that stays free for a minute, for a server that sets SO_REUSEADDR as they all do.

    It is left with a connection in TIME_WAIT, so the system gives it to no other socket.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(address := listener.getsockname()):
            listener.accept()[0].close()
        return address[1]


def find_binaries():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).resolve().parent if found else None


class Postgres:
    def __init__(self, binaries):
        self._binaries = binaries
        self._folder = Path(tempfile.mkdtemp(prefix="dejalink-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._numbers = itertools.count()
        self._port = free_port()

    def _run(self, program, *args):
        command = [self._binaries / program, "-D", self._folder, *args]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self, encoding="UTF8"):
        """Return its URL. It lasts until `KEPT` more have been made."""
        root, number = f"postgresql://test@127.0.0.1:{self._port}", next(self._numbers)
        name = f"test{number}"
        with psycopg.connect(f"{root}/postgres", autocommit=True) as connection:
            # A database that is dropped soon never reaches the disk, which saves a slow clean-up.
            connection.execute(f'DROP DATABASE IF EXISTS "test{number - KEPT}" WITH (FORCE)')
            connection.execute(
                f"CREATE DATABASE {name} TEMPLATE template0 ENCODING {encoding} LOCALE 'C'"
            )
        return f"{root}/{name}"
