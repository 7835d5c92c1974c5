"""piglit's OpenCL API tests lose nothing against local PoCL."""

import json
import re
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clients import GRPC, TestCase, run, through_yonder
from harness import Daemon

POCL = {"OCL_ICD_VENDORS": "pocl.icd"}
PROGRAMS = sorted(program for kind in ("api", "custom")
                  for program in Path("/usr/lib").glob(f"*/piglit/bin/cl-{kind}-*"))


def passes(program, env):
    """The names of what passes: the program as a whole, and each of its subtests."""
    with tempfile.TemporaryDirectory() as folder:
        output = run(program, env=env, cwd=folder).stdout
    names = set()
    for report in map(json.loads, re.findall(r"(?m)^PIGLIT: (.*)", output)):
        if report.get("result") == "pass":
            names.add(program.name)
        names |= {f"{program.name}: {name}" for name, result in report.get("subtest", {}).items()
                  if result == "pass"}
    return names


def all_passes(env):
    with ThreadPoolExecutor(2) as pool:
        return set().union(*pool.map(lambda program: passes(program, env), PROGRAMS))


class PiglitTest(TestCase):
    def test_whatever_passes_locally_passes_remotely(self):
        self.assertTrue(PROGRAMS, "piglit is missing; run scripts/install-dependencies test")
        local = all_passes(POCL)
        with Daemon(env=POCL) as daemon:
            remote = all_passes({**GRPC, **through_yonder(daemon.address)})
        counts = [sum(program.name in names for program in PROGRAMS) for names in (local, remote)]
        print("of {} programs, {} pass locally and {} remotely".format(len(PROGRAMS), *counts),
              file=sys.stderr)
        self.assertGreater(counts[0], len(PROGRAMS) / 2)
        self.assertEqual(sorted(local - remote), [])


if __name__ == "__main__":
    unittest.main()
