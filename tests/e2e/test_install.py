"""Installs Yonder, moves the installation, and uses it from outside the checkout."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, ROOT, TIMEOUT

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(Outside CXX)
find_package(Yonder 0.1 REQUIRED)
add_executable(by_cmake vector_add.cc)
target_link_libraries(by_cmake PRIVATE Yonder::yonder)
"""
LAUNCH_WITH_POINTER = """
#include <yonder/queue.h>
void Run(yonder::Queue queue, yonder::Kernel kernel, float* argument) {
  queue.Launch(kernel, 1, argument);
}
"""


def run(*command, check=True, env=None, **options):
    result = subprocess.run(command, env={**os.environ, "YONDER_SERVERS": "", **(env or {})},
                            capture_output=True, text=True, timeout=3 * TIMEOUT, **options)
    if check and result.returncode != 0:
        raise AssertionError(f"{command} failed:\n{result.stdout}{result.stderr}")
    return result


class InstallTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="yonder-test-")))
        cls.sdk = cls.install("sdk")
        cls.programs = cls.install("server", "client")
        shutil.copy(ROOT / "examples/vector_add.cc", cls.folder)

    @classmethod
    def install(cls, *components):
        for component in components:
            run("cmake", "--install", BUILD, "--prefix", cls.folder / "first", "--component",
                component)
        return (cls.folder / "first").rename(cls.folder / components[0])

    def assert_adds_without_opencl(self, program):
        result = run(self.programs / "bin/yonder", "run", "--", "env", "LD_DEBUG=files", program)
        self.assertEqual(result.stdout, "11\n22\n33\n44\n")
        self.assertIn(str(self.sdk), result.stderr)
        self.assertNotIn("libOpenCL", result.stderr)

    def test_a_project_builds_by_find_package(self):
        (self.folder / "CMakeLists.txt").write_text(PROJECT)
        build = self.folder / "build"
        run("cmake", "-GNinja", "-S", self.folder, "-B", build, f"-DCMAKE_PREFIX_PATH={self.sdk}")
        run("cmake", "--build", build)
        self.assert_adds_without_opencl(build / "by_cmake")

    def test_a_project_builds_by_pkg_config_with_no_other_librarys_header(self):
        flags = run("pkg-config", "--cflags", "--libs", "yonder",
                    env={"PKG_CONFIG_PATH": str(self.sdk / "lib/pkgconfig")}).stdout
        headers = run("g++", "-std=c++20", "-H", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow",
                      "-Wconversion", "-Werror", "vector_add.cc", "-o", "by_pkg_config",
                      *shlex.split(flags), f"-Wl,-rpath,{self.sdk}/lib", cwd=self.folder).stderr
        self.assertIn("yonder/queue.h", headers)
        self.assertNotRegex(headers, "/(grpc|grpcpp|google|absl|CL)/")
        self.assert_adds_without_opencl(self.folder / "by_pkg_config")

    def test_a_host_pointer_does_not_compile_as_a_kernel_argument(self):
        result = run("g++", "-std=c++20", "-fsyntax-only", f"-I{self.sdk}/include", "-xc++", "-",
                     input=LAUNCH_WITH_POINTER, check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("KernelArgument", result.stderr)

    def test_the_library_exports_only_the_public_api(self):
        symbols = run("nm", "-DCj", "--defined-only", self.sdk / "lib/libyonder.so").stdout
        for symbol in symbols.splitlines():
            self.assertRegex(symbol, r"^(YONDER_0|([a-z ]+ for )?yonder::)")
        self.assertNotRegex(symbols, "grpc|google|absl|core::|v1::|Status|Access::")

    def test_the_proto_files_are_complete(self):
        run("protoc", "-I", self.sdk / "share/yonder/proto", "-o", self.folder / "descriptors",
            "yonder/v1/service.proto")

    def test_the_installed_command_and_driver_work(self):
        yonder = self.programs / "bin/yonder"
        self.assertIn("DRIVER", run(yonder, "devices").stdout)
        self.assertRegex(run(yonder, "run", "--", "clinfo", "--list").stdout, "Yonder\n.*Device #0")


if __name__ == "__main__":
    unittest.main()
