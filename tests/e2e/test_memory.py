"""Memory stays bounded while a session works, and comes back when it ends."""

import sys
import unittest

from clients import (MIB, Client, TestCase, newest_worker, over_each_transport, scenario,
                     status_field)
from harness import BUILD, Daemon, process_status, wait_until


def memory_of(client, daemon, field):
    pids = {"client": client.pid, "daemon": daemon.pid, "worker": newest_worker(daemon)}
    return {name: status_field(pid, field) for name, pid in pids.items()}


class MemoryTest(TestCase):
    def assert_all_below(self, sizes, limit):
        figures = ", ".join(f"{name} {size / MIB:.1f} MiB" for name, size in sizes.items())
        print(f"{self.id()}: {figures}", file=sys.stderr)
        self.assertLess(max(sizes.values()), limit, figures)

    @over_each_transport
    def test_a_huge_buffer_comes_back_intact_through_little_memory(self, env):
        size = 2560 * MIB
        with (Daemon() as daemon,
              Client(scenario("memory.round_trip", size), daemon.address, env) as client):
            report = client.report(timeout=200)
            if not report["fits"]:
                self.skipTest("the device has no room for 2.5 GiB")
            self.assertEqual(report["wrong_pieces"], [])
            peaks = memory_of(client, daemon, "VmHWM")
            peaks["client"] -= size
            peaks["worker"] -= size
            self.assert_all_below(peaks, 256 * MIB)

    @over_each_transport
    def test_creating_and_releasing_leaves_memory_flat(self, env):
        command = [BUILD / "tests/yonder_churn", "60000", "300000"]
        with Daemon() as daemon, Client(command, daemon.address, env) as client:
            self.assertEqual(client.report(), {"total": 10_000})
            before = memory_of(client, daemon, "RssAnon")
            self.assertEqual(client.next_report(timeout=200), {"total": 60_000})
            after = memory_of(client, daemon, "RssAnon")
            # A leak of 64 bytes for each object of one kind would exceed this.
            self.assert_all_below({name: after[name] - before[name] for name in after}, 3 * MIB)
            client.finish()

    @over_each_transport
    def test_a_worker_ends_with_its_client_and_without_the_grace_period(self, env):
        with (Daemon("--grace", "3600") as daemon,
              Client(scenario("basics.connect"), daemon.address, env) as client):
            client.report()
            worker = newest_worker(daemon)
            client.finish()
            wait_until(lambda: process_status(worker) is None, "the worker is gone")

    @over_each_transport
    def test_a_busy_worker_ends_after_its_client_is_killed(self, env):
        with (Daemon("--grace", "1") as daemon,
              Client(scenario("faults.endless_kernel"), daemon.address, env) as client):
            client.report()
            worker = newest_worker(daemon)
            client.process.kill()
            wait_until(lambda: process_status(worker) is None, "the worker is gone")


if __name__ == "__main__":
    unittest.main()
