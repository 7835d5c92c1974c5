"""Unmodified programs through `yonder run`, with all traffic on TCP."""

import collections
import json
import re
import unittest
from pathlib import Path

from clients import GRPC, TestCase, run, scenario, yonder_run
from harness import Daemon


def properties(raw_clinfo):
    """The values of each name, without the platform's tag at the start of a line."""
    values = collections.defaultdict(list)
    for line in re.sub(r"(?m)^\[.*?\]", "", raw_clinfo).splitlines():
        if words := line.split():
            values[words[0]].append(words[1:])
    return values


class ProgramsTest(TestCase):
    @classmethod
    def setUpClass(cls):
        # PoCL derives its memory size from the machine's, which can change between two runs.
        cls.pocl = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_MEMORY_LIMIT": "1"}
        cls.daemon = cls.enterClassContext(Daemon(env=cls.pocl))

    def output_of(self, *command):
        result = yonder_run(self.daemon, *command, env=GRPC, timeout=200)
        self.assert_succeeded(result)
        self.assertNotIn("yonder:", result.stderr)
        return result.stdout

    def test_clinfo_gets_an_answer_to_every_query(self):
        output = self.output_of("clinfo")
        self.assertRegex(output, r"Number of platforms +1\n +Platform Name +Yonder\n")
        self.assertNotRegex(output, r"<.*error.*>")

    def test_clinfo_differs_from_local_only_as_documented(self):
        lines = Path(__file__).with_name("clinfo_differences.txt").read_text().splitlines()
        documented = {line.split()[0] for line in lines if not line.startswith("#")}
        local = properties(run("clinfo", "--raw", env=self.pocl).stdout)
        remote = properties(self.output_of("clinfo", "--raw"))
        self.assertGreater(len(local), 100)
        # The current clock speed, on a processor that varies it.
        names = {*local, *remote} - documented - {"CL_DEVICE_MAX_CLOCK_FREQUENCY"}
        self.assertEqual({name: (local[name], remote[name]) for name in names
                          if local[name] != remote[name]}, {})

    def test_clpeak_measures_launch_latency(self):
        output = self.output_of("clpeak", "--kernel-latency")
        self.assertIn("Platform: Yonder", output)
        self.assertRegex(output, r"Kernel launch latency : [\d.]+ us")

    def test_clblast_agrees_with_its_reference(self):
        output = self.output_of("clblast_test_xaxpy")
        self.assertEqual(re.findall(r"(\d+) test\(s\) (?:passed|failed)", output), ["36", "0"] * 4)

    def test_pyopencl_computes_with_arrays(self):
        self.assertEqual(json.loads(self.output_of(*scenario("basics.arrays"))),
                         {"platform": "Yonder", "last": 99_999 ** 2,
                          "sum": sum(value * value for value in range(100_000))})


if __name__ == "__main__":
    unittest.main()
