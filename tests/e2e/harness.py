"""Starts daemons for the end-to-end tests. YONDER_BUILD names the build folder."""

import os
import select
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("YONDER_BUILD", ROOT / "build/release")).resolve()
YONDERD = BUILD / "bin/yonderd"
# Only a failing test waits this long.
TIMEOUT = 60


def wait_until(condition, what):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.01)
    return value


def process_status(pid):
    """The fields of /proc/PID/stat from the state on, or None once the process is reaped."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None


class Daemon:
    """A yonderd for the length of a `with` block, which begins once it listens.

    By default it listens on a free loopback port. "{folder}" in an address stands for the daemon's
    own temporary folder, which is also its TMPDIR and XDG_RUNTIME_DIR. `prefix` is a command that
    execs it.
    """

    def __init__(self, *flags, listen=("127.0.0.1:0",), env=None, prefix=()):
        self._temporary = tempfile.TemporaryDirectory(prefix="yonder-test-")
        self.folder = Path(self._temporary.name)
        self._command = [*prefix, YONDERD, *flags]
        for address in listen:
            self._command += ["--listen", address.replace("{folder}", str(self.folder))]
        self._address_count = max(len(listen), 1)
        self._env = {**os.environ, "TMPDIR": str(self.folder), "XDG_RUNTIME_DIR": str(self.folder),
                     **(env or {})}
        self.addresses = []

    def __enter__(self):
        self.start()
        try:
            while len(self.addresses) < self._address_count:
                ready = select.select([self.process.stdout], [], [], TIMEOUT)[0]
                line = self.process.stdout.readline().decode() if ready else ""
                if not line.startswith("listening on "):
                    raise AssertionError(f"yonderd did not start:\n{self.log}")
                self.addresses.append(line.removeprefix("listening on ").strip())
        except BaseException:
            self.__exit__()
            raise
        self.address = self.addresses[0]
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            self.process.kill()
            self.process.wait()
            self.process.stdout.close()
            self._temporary.cleanup()

    def start(self):
        """Starts the process without waiting for it."""
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(self._command, env=self._env, stdin=subprocess.DEVNULL,
                                            stdout=subprocess.PIPE, stderr=log, bufsize=0)
        self.pid = self.process.pid

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self.process.terminate()
        return self.process.wait(TIMEOUT)

    def run_to_exit(self):
        """For a daemon that should not start: returns its exit status and its log."""
        self.start()
        try:
            return self.process.wait(TIMEOUT), self.log
        finally:
            self.__exit__()

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def worker_pids(self):
        """Its child processes, with any that it has yet to reap."""
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
        return {pid for pid in pids if (process_status(pid) or [0, 0])[1] == str(self.pid)}
