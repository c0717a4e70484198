"""The `oraclust` command, run as users run it."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


class Commands:
    """Runs commands in one folder, with the test vendor installed as a plug-in."""

    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("ORACLUST_")}
        self.environment["PYTHONPATH"] = os.pathsep.join(map(str, [TESTS / "plugin", TESTS.parent]))

    def start(self, *arguments, stdin=None, stderr=subprocess.PIPE):
        process = subprocess.Popen(
            [sys.executable, "-m", "oraclust.cli", *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        self.started.append(process)
        return process

    def run(self, *arguments, status=0):
        """Return the stdout and stderr of a command that must end with `status`."""
        process = self.start(*arguments)
        out, err = process.communicate()
        assert process.returncode == status, err
        assert "Traceback" not in err
        return out, err

    def serve(self, *arguments):
        """Start a server on the folder's oraclust.toml, and return it with its address."""
        with (self.folder / "server.log").open("a") as log:
            process = self.start("serve", *arguments, stderr=log)
        line = process.stdout.readline()
        assert line.startswith("listening on "), (self.folder / "server.log").read_text()
        return process, line.split()[-1]


@pytest.fixture
def oraclust(tmp_path):
    commands = Commands(tmp_path)
    yield commands
    for process in commands.started:
        with process:
            process.kill()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"
