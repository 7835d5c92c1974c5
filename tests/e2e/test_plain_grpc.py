"""Runs the commands of docs/plain-grpc.md, and the unary calls that they leave out."""

import os
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from harness import ROOT, TIMEOUT, Daemon
from plain_client import GrpcTest

TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "yonder/tools/bin"
PATH = f"{os.environ['PATH']}:{TOOLS}"

CL_R = 0x10B0
CL_SIGNED_INT32 = 0x10D9
CL_MEM_OBJECT_IMAGE2D = 0x10F1
CL_IMAGE_WIDTH = 0x1114
CL_ADDRESS_CLAMP_TO_EDGE = 0x1131
CL_FILTER_NEAREST = 0x1140


def code_blocks(heading, language):
    """All the code of one language in a section of the page."""
    page = (ROOT / "docs/plain-grpc.md").read_text()
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return "".join(re.findall(f"^```{language}\n(.*?)^```", section, re.DOTALL | re.MULTILINE))


class PlainGrpcTest(GrpcTest):
    def setUp(self):
        self.daemon = self.enterContext(Daemon())

    def follow(self, heading):
        env = {**os.environ, "PATH": PATH, "YONDER_SERVERS": self.daemon.address,
               "TMPDIR": str(self.daemon.folder), "no_grpc_proxy": "127.0.0.1"}
        result = subprocess.run(["bash", "-euo", "pipefail", "-c", code_blocks(heading, "sh")],
                                cwd=ROOT, env=env, capture_output=True, text=True, timeout=TIMEOUT)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_the_grpcurl_walk_through_prints_what_the_page_says(self):
        if not shutil.which("grpcurl", path=PATH):
            give_up = self.fail if os.environ.get("CI") == "true" else self.skipTest
            give_up("grpcurl is missing; install it, or micromamba for scripts/test to fetch it")
        self.assertEqual(self.follow("With grpcurl"), code_blocks("With grpcurl", "text"))

    def test_the_python_example_gets_the_right_sums(self):
        self.assertRegex(self.follow("With Python"), r"^\d+ sums from .+ are right\n$")

    def test_images_samplers_and_events_need_only_unary_calls(self):
        session = self.open(self.daemon).make_queue()
        kernel = session.make_kernel("""
            kernel void row(read_only image2d_t image, sampler_t sampler, global int* values) {
              int x = get_global_id(0);
              values[x] = read_imagei(image, sampler, (int2)(x, 0)).x;
            }""", "row")
        image = session.CreateImage(
            context=session.context, type=CL_MEM_OBJECT_IMAGE2D, width=2, height=1,
            format={"channel_order": CL_R, "channel_type": CL_SIGNED_INT32}).id
        sampler = session.CreateSampler(context=session.context, filter_mode=CL_FILTER_NEAREST,
                                        addressing_mode=CL_ADDRESS_CLAMP_TO_EDGE).id
        values = session.make_buffer(size=12)
        with_event = {**session.ordering, "return_event": True}
        box = {"x": 2, "y": 1, "z": 1}
        pixels = struct.pack("2i", 5, 6)
        written = session.WriteImage(ordering=with_event, image=image, region=box, data=pixels)
        launched = session.EnqueueKernel(
            ordering={**with_event, "wait_list": [written.event]}, kernel=kernel, global_size=[3],
            arguments=[{"index": 0, "memory": image}, {"index": 1, "sampler": sampler},
                       {"index": 2, "memory": values}])
        session.Wait(events=[launched.event])
        self.assertEqual(session.read(values, 12), struct.pack("3i", 5, 6, 6))
        self.assertEqual(session.ReadImage(ordering=session.ordering, image=image, region=box).data,
                         pixels)
        self.assertEqual(session.GetInfo(object=image, parameter=CL_IMAGE_WIDTH).number, 2)


if __name__ == "__main__":
    unittest.main(verbosity=2)
