"""hashcat through Yonder. PoCL takes minutes to build its kernels, so CTest leaves this out.

Install Debian's hashcat, and run: /usr/bin/python3 tests/e2e/slow_hashcat.py
"""

import hashlib
import tempfile
import unittest

from clients import GRPC, TestCase, yonder_run
from harness import Daemon


class HashcatTest(TestCase):
    def test_recovers_a_password_from_its_md5(self):
        digest = hashlib.md5(b"yond").hexdigest()
        with Daemon() as daemon, tempfile.TemporaryDirectory() as home:
            env = {**GRPC, "HOME": home, "XDG_CACHE_HOME": home, "XDG_DATA_HOME": home}
            result = yonder_run(daemon, "hashcat", "-m", "0", "-a", "3", "-D", "1",
                                "--potfile-disable", digest, "?l?l?l?l", env=env, cwd=home,
                                input="", timeout=3600)
        self.assert_succeeded(result)
        self.assertIn("Yonder", result.stdout)
        self.assertIn(f"{digest}:yond\n", result.stdout)


if __name__ == "__main__":
    unittest.main()
