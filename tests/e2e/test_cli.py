"""The yonder command."""

import json
import os
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from clients import YONDER, TestCase, run, scenario
from harness import TIMEOUT, YONDERD, Daemon, process_status, wait_until


def is_running(pid):
    return (process_status(pid) or "Z")[0] != "Z"


def descendants(parent):
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    children = {pid for pid in pids if (process_status(pid) or [0, 0])[1] == str(parent)}
    return children.union(*map(descendants, children))


class RunTest(TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_without_opencl(self, *command, **options):
        return run(YONDER, "run", "--server", f"unix:{self.folder}/unused", "--", *command,
                   **options)

    def test_the_exit_status_is_the_commands(self):
        for script, status in (("exit 0", 0), ("exit 7", 7), ("kill -TERM $$", -signal.SIGTERM)):
            self.assertEqual(self.run_without_opencl("sh", "-c", script).returncode, status)

    def test_a_command_that_cannot_start_is_explained_as_by_a_shell(self):
        (self.folder / "text").touch()
        for name, status in (("absent", 127), ("text", 126)):
            result = self.run_without_opencl(self.folder / name)
            self.assertEqual(result.returncode, status)
            self.assertRegex(result.stderr, rf"\Ayonder: .*{name}.*\n\Z")

    def test_arguments_and_input_arrive_unchanged(self):
        result = self.run_without_opencl("sh", "-c", 'printf "<%s>" "$@"; cat', "sh", "[a,b]", "",
                                         "--", "--help", input="input")
        self.assertEqual((result.stdout, result.stderr), ("<[a,b]><><--><--help>input", ""))

    def test_the_command_sees_only_yonder(self):
        local = Path("/etc/OpenCL/vendors/pocl.icd").read_text().strip()
        result = run(YONDER, "run", "--", *scenario("basics.platforms"),
                     env={"OCL_ICD_FILENAMES": local})
        self.assertEqual(json.loads(result.stdout)["platforms"], ["Yonder"])
        self.assertRegex(result.stderr, r"\Ayonder: .*started a private daemon on unix:.*\n\Z")

    def test_a_configured_server_is_used_instead_of_a_private_one(self):
        with Daemon() as daemon:
            result = run(YONDER, "run", "--", "clinfo", "-l",
                         env={"YONDER_SERVERS": daemon.address})
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertIn('opened for "clinfo"', daemon.log)

    def test_nothing_outlives_the_run_however_it_ends(self):
        for ending in (None, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGKILL):
            with self.subTest(ending), subprocess.Popen(
                    [YONDER, "run", "--", "sh", "-c", "echo ready; exec cat"],
                    env={**os.environ, "TMPDIR": str(self.folder)}, stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                self.assertEqual(process.stdout.readline(), b"ready\n")
                started = descendants(process.pid)
                self.assertGreaterEqual(len(started), 2)
                self.assertNotEqual(list(self.folder.iterdir()), [])
                if ending:
                    process.send_signal(ending)
                else:
                    process.stdin.close()
                self.assertEqual(process.wait(TIMEOUT), -ending if ending else 0)
                wait_until(lambda: not any(map(is_running, started)), "its processes are gone")
                wait_until(lambda: not list(self.folder.iterdir()), "its files are gone")

    def test_a_command_can_handle_a_signal_itself(self):
        script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.05; done"
        with subprocess.Popen([YONDER, "run", "--server", f"unix:{self.folder}/unused", "--", "sh",
                               "-c", script], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.terminate()
            self.assertEqual(process.wait(TIMEOUT), 9)


class UsageTest(TestCase):
    def test_every_command_has_help_and_a_version(self):
        listing = run(YONDER, "--help").stdout.partition("Subcommands:")[2]
        subcommands = re.findall(r"(?m)^  (\w+) ", listing)
        self.assertLessEqual({"run", "bench"}, set(subcommands))
        for command in ([YONDERD], [YONDER], *([YONDER, name] for name in subcommands)):
            with self.subTest(command):
                usage, version = run(*command, "--help"), run(*command, "--version")
                self.assertEqual((usage.returncode, version.returncode), (0, 0))
                self.assertIn("Usage:", usage.stdout)
                self.assertRegex(version.stdout, rf"\A{command[0].name} \d+\.\d+\.\d+\n\Z")

    def test_a_mistake_is_named(self):
        for arguments, named in (([], "subcommand"), (["bnch"], "bnch"), (["run"], "command"),
                                 (["run", "--sever", "x", "--", "true"], "--sever"),
                                 (["run", "--server", "", "--", "true"], "empty"),
                                 (["bench", "--only", "nothing"], "nothing")):
            with self.subTest(arguments):
                result = run(YONDER, *arguments)
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn(named, result.stderr)


class BenchTest(TestCase):
    def test_a_quick_run_has_every_row_for_each_driver(self):
        result = run(YONDER, "bench", "--quick", "--json", timeout=200)
        self.assert_succeeded(result)
        targets = [target for target in json.loads(result.stdout)["targets"] if target["platform"]]
        self.assertEqual([target["platform"] == "Yonder" for target in targets],
                         [False, True, True])
        for target in targets:
            with self.subTest(target["label"]):
                self.assertIsNone(target["error"])
                self.assertEqual(list(target["results"]),
                                 ["launch", "pipeline", "roundtrip", "write", "read", "startup"])
                self.assertTrue(all(row["median"] > 0 and row["ratio"] > 0
                                    for row in target["results"].values()), target)


if __name__ == "__main__":
    unittest.main()
