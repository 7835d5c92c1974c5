#!/usr/bin/env python3
"""Runs suites of a built Khronos OpenCL CTS, one process a test, and compares two such runs.

  run_cts.py run CTS_BUILD RESULTS.tsv SUITE...     on the first OpenCL platform
  run_cts.py compare LOCAL.tsv REMOTE.tsv           exits 1 if the remote run lost a test
"""

import argparse
import collections
import pathlib
import re
import subprocess
import sys

# Suite name: its program under test_conformance/, and the arguments that it always gets.
SUITES = {
    "api": ["api/test_api"],
    "basic": ["basic/test_basic"],
    "buffers": ["buffers/test_buffers"],
    "events": ["events/test_events"],
    "compiler": ["compiler/test_compiler"],
    "computeinfo": ["computeinfo/test_computeinfo"],
    "mem_host_flags": ["mem_host_flags/test_mem_host_flags"],
    "profiling": ["profiling/test_profiling"],
    "printf": ["printf/test_printf"],
    "multiple_device_context": ["multiple_device_context/test_multiples"],
    "device_partition": ["device_partition/test_device_partition"],
    "image_info": ["images/clGetInfo/test_cl_get_info", "small_images"],
    "image_copy": ["images/clCopyImage/test_cl_copy_images", "small_images"],
    "image_fill": ["images/clFillImage/test_cl_fill_images", "small_images"],
    "image_read_write": ["images/clReadWriteImage/test_cl_read_write_images", "small_images"],
    "image_methods": ["images/kernel_image_methods/test_kernel_image_methods", "small_images"],
    "image_streams": ["images/kernel_read_write/test_image_streams", "small_images"],
    "image_samplerless": ["images/samplerlessReads/test_samplerless_reads", "small_images"],
    "pipes": ["pipes/test_pipes"],
    "svm": ["SVM/test_svm"],
}

Results = dict[tuple[str, str], str]


def list_tests(program: pathlib.Path) -> list[str]:
    usage = subprocess.run([program, "-h"], capture_output=True, text=True, check=False).stdout
    names = re.findall(r"^\t(\w+)$", usage, re.MULTILINE)
    if not names:
        sys.exit(f"{program} -h lists no tests; is it from the expected version of the CTS?")
    return names


def run_test(command: list[str], log: pathlib.Path, timeout: float) -> str:
    with log.open("wb") as output:
        try:
            status = subprocess.run(command, stdout=output, stderr=output, timeout=timeout,
                                    cwd=pathlib.Path(command[0]).parent, check=False).returncode
        except subprocess.TimeoutExpired:
            return "timeout"
    text = log.read_text(errors="replace")
    if status != 0:
        return "crash" if status < 0 else "fail"
    if re.search(r"test (not supported|skipped|currently not implemented)", text, re.IGNORECASE):
        return "skip"
    return "pass" if "PASSED" in text else "skip"


def load(path: pathlib.Path) -> Results:
    rows = (line.split("\t") for line in path.read_text().splitlines()) if path.exists() else ()
    return {(suite, test): outcome for suite, test, outcome in rows}


def run(arguments: argparse.Namespace) -> int:
    results = load(arguments.results)
    baseline = load(arguments.passing_in) if arguments.passing_in else None
    logs = arguments.results.with_suffix(".logs")
    logs.mkdir(exist_ok=True)
    for suite in arguments.suites:
        program = arguments.build.resolve() / "test_conformance" / SUITES[suite][0]
        for test in list_tests(program):
            if results.get((suite, test)) == "pass":
                continue
            if baseline is not None and baseline.get((suite, test)) != "pass":
                continue
            command = [str(program), test, *SUITES[suite][1:], *arguments.extra]
            outcome = run_test(command, logs / f"{suite}.{test}", arguments.timeout)
            results[suite, test] = outcome
            if outcome != "pass":
                print(suite, test, outcome, flush=True)
            arguments.results.write_text(
                "".join(f"{key[0]}\t{key[1]}\t{value}\n" for key, value in results.items()))
    return 0


def compare(arguments: argparse.Namespace) -> int:
    remote = load(arguments.remote)
    passing = [key for key, outcome in load(arguments.local).items() if outcome == "pass"]
    lost = [key for key in passing if remote.get(key) != "pass"]
    losses = collections.Counter(suite for suite, _ in lost)
    for suite, count in collections.Counter(suite for suite, _ in passing).items():
        print(f"{suite}: {count - losses[suite]} of {count}")
    for key in lost:
        print("lost:", *key, remote.get(key, "not run"))
    return 1 if lost or not passing else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    runner = commands.add_parser("run", help="run the tests that RESULTS does not list as passed")
    runner.add_argument("build", type=pathlib.Path)
    runner.add_argument("results", type=pathlib.Path)
    runner.add_argument("suites", nargs="+", choices=SUITES, metavar="SUITE")
    runner.add_argument("--timeout", type=float, default=300, help="seconds for one test")
    runner.add_argument("--passing-in", type=pathlib.Path, help="only what passed in these results")
    runner.add_argument("--extra", action="append", default=[], help="an argument for each test")
    runner.set_defaults(action=run)
    comparer = commands.add_parser("compare", help="list what passed locally and not remotely")
    comparer.add_argument("local", type=pathlib.Path)
    comparer.add_argument("remote", type=pathlib.Path)
    comparer.set_defaults(action=compare)
    arguments = parser.parse_args()
    return int(arguments.action(arguments))


if __name__ == "__main__":
    sys.exit(main())
