"""A real PostgreSQL server, started once for the tests that ask for it."""

import os
import secrets
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest


class Postgres:
    """A cluster that listens on a socket in `folder`."""

    def __init__(self, initdb, folder):
        self._programs, self.folder = Path(initdb).resolve().parent, folder
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")

    def start(self):
        self._run(
            "pg_ctl", "--log=log", f"--options=-c listen_addresses= -k {self.folder}", "start"
        )

    def crash(self):
        self._run("pg_ctl", "--mode=immediate", "stop", check=False)

    def processes(self):
        leader = int(Path(self.folder, "data/postmaster.pid").read_text().split()[0])
        children = Path(f"/proc/{leader}/task/{leader}/children").read_text()
        return [leader, *map(int, children.split())]

    def new_database(self):
        name = f"ledger_{secrets.token_hex(4)}"
        with psycopg.connect(host=self.folder, user="postgres", autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return f"postgresql://postgres@/{name}?host={self.folder}"

    def _run(self, program, *arguments, check=True):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=check, capture_output=True)


def find_initdb():
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    return shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian]))


@contextmanager
def started():
    if not (initdb := find_initdb()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with TemporaryDirectory(prefix="pg") as folder:
        (cluster := Postgres(initdb, folder)).start()
        try:
            yield cluster
        finally:
            cluster.crash()


@pytest.fixture(scope="session")
def postgres():
    with started() as cluster:
        yield cluster


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()
