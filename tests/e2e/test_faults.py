"""What a client sees when its kernel, its server or its link fails."""

import contextlib
import re
import socket
import tempfile
import types
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from clients import (GRPC, MIB, TRANSPORTS, Client, TestCase, over_each_transport, run,
                     scenario)
from harness import Daemon, process_status, wait_until
from plain_client import SERVICE, pb
from relay import CuttingRelay, Relay

partition = types.SimpleNamespace()


def setUpModule():
    """A silent partition takes two keepalive periods to notice, so it starts before the rest."""
    daemon = unittest.enterModuleContext(Daemon("--grace", "1"))
    relay = unittest.enterModuleContext(Relay(daemon.address))
    client = unittest.enterModuleContext(
        Client(scenario("faults.transfer_when_resumed"), relay.address, GRPC))
    client.report()
    relay.fall_silent()
    client.resume()
    partition.daemon, partition.relay, partition.client = daemon, relay, client


@contextlib.contextmanager
def refusing_address():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


@contextlib.contextmanager
def fake_server(**methods):
    server = grpc.server(ThreadPoolExecutor(1))
    handlers = {name: grpc.unary_unary_rpc_method_handler(call) for name, call in methods.items()}
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


class FaultTestCase(TestCase):
    def assert_one_line(self, log, address, cause, next_step):
        self.assertRegex(
            log, rf"\Ayonder: .*{re.escape(address)}.*({cause}).*; .*{next_step}.*\n\Z")

    def assert_unusable(self, address, cause, next_step, env=None):
        with Client(scenario("basics.platforms"), address, env) as client:
            self.assertEqual(client.report()["platforms"], [])
            client.finish()
            self.assert_one_line(client.log, address, cause, next_step)

    def assert_loses_session(self, client, address, cause):
        report = client.report()
        self.assertTrue(all(code < 0 for codes in report.values() for code in codes), report)
        client.finish()
        # PyOpenCL has its own say about the waits in its destructors.
        log = "".join(re.findall(r"(?m)^yonder: .*\n", client.log))
        self.assert_one_line(log, address, cause, "start the program again")


class ConnectingTest(FaultTestCase):
    def test_with_no_server_configured_the_icd_is_silent_and_loads_nothing(self):
        with Client(scenario("basics.platforms"), "") as client:
            self.assertEqual(client.report(), {"platforms": [], "loaded": ["libyonder-icd"]})
            client.finish()
            self.assertEqual(client.log, "")

    def test_a_missing_socket_is_explained(self):
        with tempfile.TemporaryDirectory() as folder:
            self.assert_unusable(f"unix:{folder}/socket", "No such file", "check that yonderd")

    def test_a_refused_connection_is_explained(self):
        with refusing_address() as address:
            self.assert_unusable(address, "Connection refused", "check that yonderd")

    def test_a_bad_address_is_explained(self):
        for address in ("127.0.0.1", "127.0.0.1:65536", "http://127.0.0.1:1"):
            self.assert_unusable(address, "is no server address", "write host:port")

    def test_a_version_mismatch_is_explained(self):
        answer = pb.OpenSessionResponse(protocol_version=99).SerializeToString()
        with fake_server(OpenSession=lambda *_: answer) as address:
            self.assert_unusable(address, "version 99 and this client 1", "upgrade")

    def test_another_grpc_service_is_explained(self):
        with fake_server() as address:
            self.assert_unusable(address, "Method not found", "check the port")

    def test_a_dead_server_does_not_hide_another(self):
        with (refusing_address() as dead, Daemon() as daemon,
              Client(scenario("basics.count"), f"{dead},{daemon.address}") as client):
            self.assertEqual(client.report(), {"total": 5050})
            self.assert_one_line(client.log, dead, "Connection refused", "check that yonderd")


class EncryptionTest(FaultTestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for name in ("server", "stranger"):
            run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                "-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1",
                "-out", f"{name}.pem", "-keyout", f"{name}.key", cwd=cls.folder, check=True)
        cls.daemon = cls.enterClassContext(Daemon("--tls-cert", cls.folder / "server.pem",
                                                  "--tls-key", cls.folder / "server.key"))
        cls.address = f"tls://{cls.daemon.address}"

    def trusting(self, name):
        return {"YONDER_TLS_CA": str(self.folder / f"{name}.pem")}

    @over_each_transport
    def test_commands_and_bulk_data_travel_to_a_trusted_server(self, env):
        env = {**env, **self.trusting("server")}
        with Client(scenario("traffic.transfer", 8), self.address, env) as client:
            client.report()
            client.next_report()
            self.assertTrue(client.next_report()["intact"])

    def test_an_untrusted_server_is_explained(self):
        self.assert_unusable(self.address, "certificate verify failed", "YONDER_TLS_CA",
                             self.trusting("stranger"))

    def test_a_missing_certificate_file_is_explained(self):
        self.assert_unusable(self.address, "No such file", "YONDER_TLS_CA", self.trusting("absent"))

    def test_an_address_without_tls_is_explained(self):
        self.assert_unusable(self.daemon.address, "", "TLS")


class LostSessionTest(FaultTestCase):
    @over_each_transport
    def test_a_crashing_kernel_fails_its_own_client_and_no_other(self, env):
        with (Daemon() as daemon,
              Client(scenario("faults.count_until_resumed"), daemon.address, env) as neighbour):
            neighbour.report()
            neighbour.resume()
            with Client(scenario("faults.crash"), daemon.address, env) as client:
                self.assert_loses_session(client, daemon.address, "Segmentation fault|SIGSEGV")
            count = neighbour.next_report()
            self.assertEqual(count["total"], count["expected"])

    def test_a_killed_daemon_fails_whatever_its_clients_are_doing(self):
        # They share one death, since a client waits some seconds for a server that refuses it.
        activities = [("faults.gated",), ("faults.endless_kernel",),
                      ("faults.endless_transfers", "up"), ("faults.endless_transfers", "down")]
        with Daemon() as daemon, contextlib.ExitStack() as stack:
            clients = {(*activity, name): stack.enter_context(
                           Client(scenario(*activity), daemon.address, env))
                       for activity in activities for name, env in TRANSPORTS.items()}
            for client in clients.values():
                client.report()
            workers = daemon.worker_pids()
            daemon.process.kill()
            wait_until(lambda: all((process_status(pid) or "Z")[0] == "Z" for pid in workers),
                       "the workers are dead")
            for (name, *_), client in clients.items():
                if name == "faults.gated":
                    client.resume()
            for case, client in clients.items():
                with self.subTest(case):
                    self.assert_loses_session(client, daemon.address, "the server has gone")


class ResumingTest(TestCase):
    def report_after_cuts(self, name, cuts, max_gap):
        with (Daemon() as daemon, CuttingRelay(daemon.address, seed=1) as relay,
              Client(scenario(name), relay.address, GRPC) as client):
            client.report()
            relay.cut(cuts, max_gap)
            client.resume()
            wait_until(lambda: relay.cuts_left == 0 or client.has_report(), "the cuts are made")
            report = client.report() if client.has_report() else client.next_report()
            client.finish()
            self.assertEqual((relay.cuts_left, client.log), (0, ""), report)
            return report

    def test_every_launch_runs_exactly_once_across_200_cuts(self):
        count = self.report_after_cuts("faults.count_until_resumed", 200, max_gap=10_000)
        self.assertEqual(count["total"], count["expected"])

    def test_large_transfers_stay_intact_across_200_cuts(self):
        report = self.report_after_cuts("faults.transfer_until_resumed", 200, max_gap=8 * MIB)
        self.assertEqual(report, {"wrong_words": 0})


class SilentPartitionTest(FaultTestCase):
    def test_both_sides_give_up(self):
        self.assert_loses_session(partition.client, partition.relay.address, "link has been down")
        wait_until(lambda: "session 1 ended" in partition.daemon.log, "the session has ended")


if __name__ == "__main__":
    unittest.main()
