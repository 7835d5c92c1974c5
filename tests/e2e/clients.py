"""Runs OpenCL programs against a daemon, for the tests of the client's side."""

import functools
import json
import os
import re
import select
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, TIMEOUT

YONDER = BUILD / "bin/yonder"
ICD = BUILD / "lib/libyonder-icd.so"
PROGRAMS = Path(__file__).resolve().parent / "programs"
MIB = 1 << 20

# Environments for a client whose daemon listens on loopback TCP.
SHARED_MEMORY = {"YONDER_SHM": "1"}
GRPC = {"YONDER_SHM": "0"}
TRANSPORTS = {"shared memory": SHARED_MEMORY, "gRPC": GRPC}

# The tests choose their own settings, and never reach a server that the developer has configured.
for _name in [name for name in os.environ if name.startswith("YONDER_")]:
    del os.environ[_name]
os.environ["PYOPENCL_NO_CACHE"] = "1"


def through_yonder(servers):
    """The environment in which the ICD loader finds Yonder and nothing else."""
    return {"OCL_ICD_VENDORS": str(ICD), "YONDER_SERVERS": servers}


def run(*command, env=None, timeout=TIMEOUT, **options):
    return subprocess.run(command, env={**os.environ, **(env or {})}, timeout=timeout,
                          capture_output=True, text=True, errors="replace", **options)


def yonder_run(daemon, *command, **options):
    return run(YONDER, "run", "--server", daemon.address, "--", *command, **options)


def scenario(name, *arguments):
    """The command for "FILE.FUNCTION" in programs/."""
    file, function = name.split(".")
    return [sys.executable, "-B", PROGRAMS / f"{file}.py", function, *map(str, arguments)]


def status_field(pid, name):
    """A number from /proc/PID/status; sizes are in bytes."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    _, number, *unit = next(line for line in lines if line.startswith(f"{name}:")).split()
    return int(number) * (1024 if unit else 1)


def newest_worker(daemon):
    """The process that serves the session that was opened last."""
    return int(re.findall(r"opened for .* with worker (\d+)", daemon.log)[-1])


class Client:
    """A program that reports in lines of JSON, and pauses until it is sent a line."""

    def __init__(self, command, servers, env=None):
        self._log = tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            command, env={**os.environ, **through_yonder(servers), **(env or {})},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, bufsize=0)
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        with self.process, self._log:
            pass

    @property
    def log(self):
        return os.pread(self._log.fileno(), MIB, 0).decode(errors="replace")

    def has_report(self, timeout=0):
        return bool(select.select([self.process.stdout], [], [], timeout)[0])

    def report(self, timeout=TIMEOUT):
        if not self.has_report(timeout):
            raise AssertionError(f"the client hangs:\n{self.log}")
        line = self.process.stdout.readline()
        if not line:
            raise AssertionError(f"the client ended with {self.process.wait()}:\n{self.log}")
        return json.loads(line)

    def resume(self):
        self.process.stdin.write(b"\n")

    def next_report(self, timeout=TIMEOUT):
        self.resume()
        return self.report(timeout)

    def finish(self):
        """Lets it run to its end, which must be a clean one."""
        self.process.stdin.close()
        if (status := self.process.wait(TIMEOUT)) != 0:
            raise AssertionError(f"the client ended with {status}:\n{self.log}")


def outcome(command, servers, env=None):
    """The one report of a program that ends cleanly."""
    with Client(command, servers, env) as client:
        report = client.report()
        client.finish()
        return report


def over_each_transport(test):
    """Runs test(self, env) as a subtest for each transport."""
    @functools.wraps(test)
    def run_all(self):
        for name, env in TRANSPORTS.items():
            with self.subTest(name):
                test(self, env)
    return run_all


class TestCase(unittest.TestCase):
    maxDiff = None

    def assert_succeeded(self, result):
        self.assertEqual(result.returncode, 0, result.stdout[-4000:] + result.stderr[-4000:])
