"""The ICD does no harm to the process that loads it."""

import os
import select
import shutil
import socket
import sys
import tempfile
import unittest
from pathlib import Path

from clients import (GRPC, ICD, PROGRAMS, Client, TestCase, outcome, over_each_transport, run,
                     scenario)
from harness import BUILD, Daemon

CL_OUT_OF_RESOURCES = -5


def exports(library):
    listing = run("nm", "--dynamic", "--defined-only", library, check=True).stdout
    return {line.split()[-1] for line in listing.splitlines()}


class GuestTest(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon())

    def assert_clean(self, command, env, expected):
        """It reports what is expected, exits with 0, and says nothing on standard error."""
        with Client(command, self.daemon.address, env) as client:
            self.assertEqual(client.report(), expected)
            client.finish()
            self.assertEqual(client.log, "")

    def test_only_the_entry_points_are_exported(self):
        self.assertEqual(exports(ICD), {"clIcdGetPlatformIDsKHR", "clGetPlatformInfo",
                                        "clGetExtensionFunctionAddress"})
        self.assertEqual(exports(ICD.with_name("libyonder-opencl.so")), {"YonderDispatchTable"})

    def test_works_beside_a_local_driver(self):
        with tempfile.TemporaryDirectory() as vendors:
            shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)
            Path(vendors, "yonder.icd").write_text(f"{ICD}\n")
            self.assert_clean(scenario("guest.every_platform"),
                              {**GRPC, "OCL_ICD_VENDORS": vendors},
                              {"Yonder": 5050, "Portable Computing Language": 5050})

    @over_each_transport
    def test_exit_with_work_in_flight_is_clean(self, env):
        self.assert_clean([BUILD / "tests/yonder_exits", "in-flight"], env, {"total": 2})

    @over_each_transport
    def test_exit_handlers_can_use_opencl(self, env):
        self.assert_clean([BUILD / "tests/yonder_exits", "handlers"], env, {"total": 42})
        self.assert_clean([BUILD / "tests/yonder_exits", "first-use-in-handler"], env, {"total": 2})

    @over_each_transport
    def test_the_loader_can_be_closed_and_opened_again(self, env):
        self.assert_clean([sys.executable, PROGRAMS / "unload.py"], env, [[0, False]] * 3)

    @over_each_transport
    def test_a_forked_child_fails_at_once_and_its_parent_goes_on(self, env):
        with Client(scenario("guest.fork_after_use"), self.daemon.address, env) as client:
            self.assertEqual(client.report(), {"errors": [CL_OUT_OF_RESOURCES] * 5})
            self.assertEqual(client.report(), {"child": 0, "total": 42})
            client.finish()

    @over_each_transport
    def test_a_fork_before_the_first_call_leaves_both_sides_working(self, env):
        self.assert_clean(scenario("guest.fork_before_use"), env, {"child": 7, "total": 42})

    def test_works_with_grpcio_in_either_order(self):
        for first, echoes in (("grpcio", 2), ("opencl", 1)):
            with self.subTest(first=first):
                self.assert_clean(scenario("guest.with_grpcio", first), GRPC,
                                  {"echoes": ["hello"] * echoes, "total": 42})

    def test_works_beside_another_version_of_grpc(self):
        for mode in (os.RTLD_GLOBAL, os.RTLD_LOCAL):
            with self.subTest(mode=mode):
                library = BUILD / "tests/foreign/libgrpc.so.0"
                self.assert_clean(scenario("guest.with_library", library, mode), GRPC,
                                  {"total": 42})

    def test_works_in_a_host_that_has_registered_the_same_protos(self):
        self.assert_clean([BUILD / "tests/yonder_protobuf_host", BUILD / "proto/yonder.desc"], GRPC,
                          {"total": 42})

    @over_each_transport
    def test_works_in_a_program_that_uses_the_sdk_too(self, env):
        self.assert_clean([BUILD / "tests/yonder_sdk_and_icd"], env, {"total": 5050_5050})

    def test_an_inherited_proxy_is_not_used(self):
        with socket.create_server(("127.0.0.1", 0)) as proxy:
            url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
            env = {**GRPC, "http_proxy": url, "https_proxy": url, "grpc_proxy": url, "no_proxy": ""}
            self.assertEqual(outcome(scenario("basics.count"), self.daemon.address, env),
                             {"total": 5050})
            self.assertEqual(select.select([proxy], [], [], 0)[0], [])


if __name__ == "__main__":
    unittest.main()
