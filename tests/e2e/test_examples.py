"""Runs the C++ examples and `yonder devices`, which are the SDK's users in this repository."""

import json
import math
import os
import struct
import subprocess
import unittest

from harness import BUILD, ROOT, TIMEOUT, Daemon

# A socket below a file cannot exist.
NO_SERVER = "unix:/dev/null/socket"


def top_row_of_bitmap(file):
    """The red channel of a BMP file's top row, which it stores last."""
    data = file.read_bytes()
    start, _, width, height, _, bits = struct.unpack_from("<IIiiHH", data, 10)
    return list(data[start + 2::bits // 8][width * (height - 1):])


class SdkUserTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon())

    def run_program(self, name, *arguments, servers=None, status=0):
        env = {**os.environ, "YONDER_SERVERS": self.daemon.address if servers is None else servers}
        result = subprocess.run([BUILD / "bin" / name, *arguments], env=env, capture_output=True,
                                text=True, timeout=TIMEOUT)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result


class ExampleTest(SdkUserTest):
    def test_vector_addition_is_short_right_and_shown_as_it_is(self):
        source = (ROOT / "examples/vector_add.cc").read_text()
        self.assertLessEqual(len(source.splitlines()), 20)
        for page in ("README.md", "docs/sdk.md"):
            self.assertIn(source, (ROOT / page).read_text())
        self.assertEqual(self.run_program("yonder-example-vector-add").stdout, "11\n22\n33\n44\n")

    def test_nbody_agrees_with_the_host(self):
        self.assertRegex(self.run_program("yonder-example-nbody", "1000", "2").stdout,
                         r"device: .+\n1000 bodies, 2 steps .+ GFLOP/s\nthe host agrees")
        self.assertIn("usage", self.run_program("yonder-example-nbody", "0", status=2).stderr)

    def test_blur_spreads_a_dot_as_a_gaussian(self):
        folder = self.daemon.folder
        (folder / "dot.pgm").write_bytes(b"P5 9 9 255\n" + bytes(4) + b"\xff" + bytes(76))
        # The second, slight blur changes nothing, and shows that the PNG file is sound.
        self.run_program("yonder-example-blur", folder / "dot.pgm", folder / "blurred.png", "1")
        self.run_program("yonder-example-blur", folder / "blurred.png", folder / "out.bmp", "0.01")
        weights = {step: math.exp(-step * step / 2) for step in range(-3, 4)}
        total = sum(weights.values())
        # The dot is in the top row, which repeats beyond the edge.
        vertical = sum(weights[step] for step in range(-3, 1)) / total
        expected = [255 * vertical * weights.get(x - 4, 0) / total for x in range(9)]
        for got, wanted in zip(top_row_of_bitmap(folder / "out.bmp"), expected, strict=True):
            self.assertAlmostEqual(got, wanted, delta=1)

    def test_blur_names_a_file_that_it_cannot_read(self):
        result = self.run_program("yonder-example-blur", __file__, "out.png", status=1)
        self.assertIn(f"cannot read {__file__}", result.stderr)


class DevicesTest(SdkUserTest):
    def test_the_table_and_the_json_agree(self):
        device = json.loads(self.run_program("yonder", "devices", "--json").stdout)[0]
        self.assertEqual((device["server"], device["index"]), (self.daemon.address, 0))
        heading, row, *_ = self.run_program("yonder", "devices").stdout.splitlines()
        for column, key in [("SERVER", "server"), ("NAME", "name"), ("DRIVER", "driver"),
                            ("TYPE", "type"), ("UNITS", "compute_units")]:
            self.assertTrue(row[heading.index(column):].startswith(f"{device[key]} "), column)
        self.assertTrue(row.endswith(f"{device['memory_bytes'] / 2**30:.1f} GiB"))

    def test_starts_a_private_daemon_if_no_server_is_named(self):
        result = self.run_program("yonder", "devices", "--json", servers="")
        self.assertIn(f"private daemon on {json.loads(result.stdout)[0]['server']}", result.stderr)

    def test_a_failed_server_gets_one_line_and_hides_no_other(self):
        for others in ("", f",{self.daemon.address}"):
            result = self.run_program("yonder", "devices", "--server", NO_SERVER + others, status=1)
            self.assertRegex(result.stderr, f"^yonder: .*{NO_SERVER}.*\n$")
            self.assertEqual(self.daemon.address in result.stdout, bool(others))


if __name__ == "__main__":
    unittest.main()
