"""Speed, as counts of round trips, bytes and wake-ups."""

import contextlib
import time
import unittest
from pathlib import Path

from clients import (GRPC, MIB, Client, TestCase, newest_worker, outcome, over_each_transport,
                     scenario, status_field)
from harness import Daemon, process_status, wait_until
from relay import HoldingRelay, Relay, SlowRelay


def threads_of(pid):
    return [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]


def wait_until_quiet(pids, relay):
    """Until no bytes move and no thread wants a core, which a busy machine cannot fake."""
    streak, traffic = 0, None

    def quiet():
        nonlocal streak, traffic
        before, traffic = traffic, (relay.bytes_up, relay.bytes_down)
        states = {(process_status(f"{pid}/task/{thread}") or "S")[0]
                  for pid in pids for thread in threads_of(pid)}
        streak = streak + 1 if states == {"S"} and traffic == before else 0
        return streak == 5

    wait_until(quiet, "the client and the server are quiet")


def activity(pid):
    """Clock ticks on a core, and the times that a thread has gone to sleep."""
    sleeps = 0
    for thread in threads_of(pid):
        with contextlib.suppress(OSError):
            sleeps += status_field(thread, "voluntary_ctxt_switches")
    return sum(map(int, process_status(pid)[11:13])), sleeps


class TrafficTest(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon(listen=["127.0.0.1:0", "unix:{folder}/socket"]))

    def cost_of_launches(self, style, env):
        with Client(scenario("traffic.launches", 1000, style), self.daemon.address, env) as client:
            client.report()
            cost = client.next_report()
            self.assertEqual(client.next_report(), {"total": 500500})
            return cost

    def turnarounds(self, count, style):
        """How often the client cannot go on without the server's bytes, and its own count."""
        with (HoldingRelay(self.daemon.address) as relay,
              Client(scenario("traffic.launches", count, style), relay.address, GRPC) as client):
            client.report()
            pids = [client.pid, self.daemon.pid, newest_worker(self.daemon)]
            wait_until_quiet(pids, relay)
            relay.hold()
            client.resume()
            turns = 0

            def finished():
                nonlocal turns
                wait_until_quiet(pids, relay)
                if client.has_report():
                    return True
                turns += relay.deliver()

            wait_until(finished, "the launches are done")
            relay.let_go()
            own_count = client.report()["round_trips"]
            self.assertEqual(client.next_report(), {"total": count * (count + 1) // 2})
            return turns, own_count

    @over_each_transport
    def test_a_thousand_launches_cost_at_most_three_round_trips_and_no_replies(self, env):
        cost = self.cost_of_launches("plain", env)
        self.assertIn(cost["round_trips"], (1, 2, 3))
        self.assertEqual(cost["replies"], 1)  # To the finish.
        self.assertEqual(cost["commands"], 1001)

    @over_each_transport
    def test_info_queries_and_events_add_no_round_trips(self, env):
        for style in ("queries", "events"):
            self.assertLessEqual(self.cost_of_launches(style, env)["round_trips"], 3, style)

    def test_a_relay_confirms_the_count_of_round_trips(self):
        self.assertIn(self.turnarounds(1000, "queries")[0], (1, 2, 3))
        self.assertEqual(self.turnarounds(8, "finishes"), (8, 8))

    @over_each_transport
    def test_creating_a_known_shape_costs_no_round_trip(self, env):
        cost = outcome(scenario("traffic.creations"), self.daemon.address, env)
        self.assertEqual((cost["round_trips"], cost["total"]), (0, 7))

    def test_a_large_transfer_moves_within_one_percent_of_its_size(self):
        size = 64 * MIB
        with (Relay(self.daemon.address) as relay,
              Client(scenario("traffic.transfer", 64), relay.address, GRPC) as client):
            client.report()
            for counter in ("bytes_sent", "bytes_received"):
                before = relay.bytes_up + relay.bytes_down
                cost = client.next_report()
                on_the_wire = relay.bytes_up + relay.bytes_down - before
                self.assertAlmostEqual(on_the_wire, size, delta=size / 100)
                self.assertAlmostEqual(cost[counter], size, delta=size / 100)
            self.assertTrue(cost["intact"])

    def test_a_slow_link_compresses_what_shrinks_unless_told_not_to(self):
        def share_on_the_wire(kind, env):
            with (SlowRelay(self.daemon.address) as relay,
                  Client(scenario("traffic.transfer", 32, kind), relay.address, env) as client):
                client.report()
                client.next_report()
                self.assertTrue(client.next_report()["intact"])
                return relay.bytes_up / (32 * MIB), relay.bytes_down / (32 * MIB)

        # The first pieces go plain, to learn the link's rate.
        up, down = share_on_the_wire("repeating", GRPC)
        self.assertLess(up, 0.6)
        self.assertLess(down, 0.05)
        switched_off = {**GRPC, "YONDER_DISABLE": "compression"}
        for kind, env in (("noise", GRPC), ("repeating", switched_off)):
            for share in share_on_the_wire(kind, env):
                self.assertAlmostEqual(share, 1, delta=0.01)

    def test_shared_memory_keeps_a_transfer_off_the_connection(self):
        with (Relay(self.daemon.address) as relay,
              Client(scenario("traffic.transfer", 64), relay.address) as client):
            client.report()
            client.next_report()
            self.assertTrue(client.next_report()["intact"])
            self.assertLess(relay.bytes_up + relay.bytes_down, MIB // 16)

    def test_shared_memory_is_chosen_unaided_unless_either_side_declines(self):
        def chosen(daemon, env=None):
            return [outcome(scenario("basics.connect"), address, env)["shared_memory"]
                    for address in daemon.addresses]

        self.assertEqual(chosen(self.daemon), [1, 1])
        self.assertEqual(chosen(self.daemon, GRPC), [0, 0])
        with Daemon("--no-shared-memory", listen=["127.0.0.1:0", "unix:{folder}/socket"]) as daemon:
            self.assertEqual(chosen(daemon), [0, 0])

    @over_each_transport
    def test_an_idle_session_uses_next_to_no_processor_time(self, env):
        with Client(scenario("basics.count"), self.daemon.address, env) as client:
            client.report()
            pids = {"client": client.pid, "daemon": self.daemon.pid,
                    "worker": newest_worker(self.daemon)}
            start, before = time.monotonic(), {name: activity(pid) for name, pid in pids.items()}
            time.sleep(1)  # The span that is measured.
            for name, pid in pids.items():
                ticks, sleeps = (now - then for now, then in zip(activity(pid), before[name]))
                seconds = time.monotonic() - start
                self.assertLessEqual(ticks / seconds, 5, name)
                self.assertLessEqual(sleeps / seconds, 100, name)
            self.assertEqual(client.next_report(), {"total": 10100})


if __name__ == "__main__":
    unittest.main()
