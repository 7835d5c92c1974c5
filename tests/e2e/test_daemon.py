"""How the daemon starts and stops, and how its sessions end."""

import os
import re
import signal
import socket
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import grpc

import plain_client as cl
from harness import TIMEOUT, Daemon, process_status, wait_until
from plain_client import MIB, GrpcTest, batch, pb

CRASH = "kernel void crash(ulong address) { *(volatile global int*)address = 1; }"
# With no network of its own, a daemon that wrongly listens everywhere is still out of reach.
ISOLATED = ["unshare", "--map-root-user", "--net"]


def newest_worker(daemon):
    return int(re.findall(r"with worker (\d+)", daemon.log)[-1])


def wait_for_end(worker):
    wait_until(lambda: process_status(worker) is None, "the worker is reaped")


class StartTest(GrpcTest):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_refuses(self, daemon, text):
        status, log = daemon.run_to_exit()
        self.assertGreater(status, 0)
        self.assertRegex(log, rf"\Ayonderd: .*{text}.*\n\Z")

    def test_no_device_is_explained(self):
        self.assert_refuses(Daemon(env={"OCL_ICD_VENDORS": str(self.folder)}), "finds no device")
        self.assert_refuses(Daemon("--device", "abacus"), "no device matches.*#0")

    def test_bad_flags_are_explained(self):
        for address in "5000", "127.0.0.1:65536", "::1:5000", "unix:":
            self.assert_refuses(Daemon(listen=[address]), "host:port")
        self.assert_refuses(Daemon(listen=[f"unix:{self.folder}/none/s"]), "No such file")
        self.assert_refuses(Daemon("--lease", "0"), "--lease")
        self.assert_refuses(Daemon("--tls-key", "key"), "--tls-cert")

    def test_a_public_address_needs_tls_or_insecure(self):
        if subprocess.run([*ISOLATED, "true"], capture_output=True).returncode != 0:
            self.skipTest("this user cannot create a network namespace")
        for address in "0.0.0.0:0", "[::]:0", "192.0.2.1:0":
            self.assert_refuses(Daemon(listen=[address], prefix=ISOLATED), "not a loopback.*--tls")
        with Daemon("--insecure", listen=["0.0.0.0:0"], prefix=ISOLATED) as daemon:
            self.assertRegex(daemon.address, r"^0\.0\.0\.0:[1-9]")

    def test_serves_tls(self):
        certificate, key = self.folder / "certificate", self.folder / "key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key],
                       check=True, capture_output=True)
        self.assert_refuses(Daemon("--tls-cert", key, "--tls-key", key), "PEM")
        with Daemon("--tls-cert", certificate, "--tls-key", key) as daemon:
            trust = grpc.ssl_channel_credentials(certificate.read_bytes())
            with grpc.secure_channel(daemon.address, trust, [("grpc.enable_http_proxy", 0)]) as tls:
                cl.Session(tls).make_queue()
            with self.fails("UNAVAILABLE"):
                self.open(daemon)

    def test_a_live_address_is_not_taken_over(self):
        with Daemon(listen=["unix://{folder}/s", "127.0.0.1:0"]) as daemon:
            self.assert_refuses(Daemon(listen=daemon.addresses[:1]), "a server is listening")
            self.assert_refuses(Daemon(listen=daemon.addresses[1:]), "in use")
            self.open(daemon)

    def test_a_stale_socket_is_replaced_and_removed_at_exit(self):
        path = self.folder / "yonder.sock"
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(path))
        with Daemon(listen=[], env={"XDG_RUNTIME_DIR": str(self.folder)}) as daemon:
            self.assertEqual(daemon.address, f"unix:{path}")
            self.open(daemon)
        self.assertFalse(path.exists())

    def test_another_file_is_left_alone(self):
        path = self.folder / "notes"
        path.write_text("precious")
        self.assert_refuses(Daemon(listen=[f"unix:{path}"]), "not a socket")
        self.assertEqual(path.read_text(), "precious")

    def test_a_signal_ends_a_start_that_hangs(self):
        # The OpenCL loader waits for ever to read this.
        os.mkfifo(self.folder / "stuck.icd")
        daemon = Daemon(env={"OCL_ICD_VENDORS": str(self.folder / "stuck.icd")})
        daemon.start()
        self.addCleanup(daemon.__exit__)
        (worker,) = wait_until(daemon.worker_pids, "a worker starts")
        daemon.process.send_signal(signal.SIGINT)
        self.assertEqual(daemon.process.wait(TIMEOUT), 0)
        self.assertIsNone(process_status(worker))


class SessionTest(GrpcTest):
    def test_a_crash_ends_only_its_own_session(self):
        daemon = self.enterContext(Daemon())
        bystander = self.open(daemon).make_queue()
        buffer = bystander.make_buffer(data=b"safe")
        victim = self.open(daemon).make_queue()
        worker = newest_worker(daemon)
        stream = victim.stream()
        kernel = victim.make_kernel(CRASH, "crash")
        with self.fails("ABORTED", cl.CL_DEVICE_NOT_AVAILABLE, "SIGSEGV.*out of bounds"):
            victim.EnqueueKernel(ordering=victim.ordering, kernel=kernel, global_size=[1],
                                 arguments=[{"ulong_value": 8}])
            victim.Finish(queue=victim.queue)
        with self.fails("ABORTED", text="SIGSEGV"):
            stream.receive()
        wait_for_end(worker)
        with self.fails("ABORTED", cl.CL_DEVICE_NOT_AVAILABLE, "SIGSEGV"):
            victim.ListDevices()
        self.assertEqual(bystander.read(buffer, 4), b"safe")
        self.assertNotIn(victim.name, daemon.log)

    def test_the_lease_frees_a_session_with_no_call_in_progress(self):
        daemon = self.enterContext(Daemon("--lease", "1"))
        busy = self.open(daemon)
        busy.stream()
        idle = self.open(daemon)
        wait_for_end(newest_worker(daemon))
        with self.fails("ABORTED", text="lease"):
            idle.ListDevices()
        busy.ListDevices()

    def test_the_grace_period_frees_a_session_that_is_not_resumed(self):
        daemon = self.enterContext(Daemon("--grace", "1"))
        resumed = self.open(daemon)
        resumed.stream().cancel()
        resumed.stream()
        broken = self.open(daemon)
        broken.stream().cancel()
        wait_for_end(newest_worker(daemon))
        with self.fails("ABORTED", text="not resumed within 1 s"):
            broken.ListDevices()
        resumed.ListDevices()

    def test_a_client_that_leaves_is_freed_at_once(self):
        daemon = self.enterContext(Daemon("--grace", "1000", "--warm-workers", "0"))
        for leave in (lambda session: session.CloseSession(),
                      lambda session: session.stream().half_close(),
                      lambda session: session.stream(leaving=True).cancel()):
            leave(self.open(daemon))
            wait_for_end(newest_worker(daemon))
        wait_until(lambda: not list(daemon.folder.glob("yonder-worker-*")), "the folders are gone")
        maps = Path(f"/proc/{daemon.pid}/maps")
        wait_until(lambda: "yonder-session" not in maps.read_text(), "the memory is unmapped")

    def test_a_dead_warm_worker_is_not_handed_out(self):
        daemon = self.enterContext(Daemon())
        (worker,) = daemon.worker_pids()
        os.kill(worker, signal.SIGKILL)
        wait_for_end(worker)
        self.open(daemon).make_queue()

    def test_workers_die_with_the_daemon(self):
        daemon = self.enterContext(Daemon())
        self.open(daemon)
        worker = newest_worker(daemon)
        daemon.process.kill()
        wait_until(lambda: (process_status(worker) or "Z")[0] == "Z", "the worker is dead")

    def test_a_client_that_does_not_read_costs_nothing_and_delays_nobody(self):
        daemon = self.enterContext(Daemon("--warm-workers", "0"))
        polite = self.open(daemon).stream()
        deaf = self.open(daemon).make_queue()
        read = {"ordering": deaf.ordering, "buffer": deaf.make_buffer(size=MIB), "size": MIB}
        deaf.stream().send(batch(1, *[{"tag": 1, "read_buffer": read}] * 500))
        transfer = deaf.duplex("Transfer")
        for _ in range(500):
            transfer.send(pb.TransferRequest(slot=1, size=MIB))

        def is_idle():
            before = process_status(daemon.pid)[11:13]
            time.sleep(0.3)
            return process_status(daemon.pid)[11:13] == before

        wait_until(is_idle, "the daemon uses no processor time")
        self.assertLess(int(process_status(daemon.pid)[21]) * os.sysconf("SC_PAGESIZE"), 200 * MIB)
        self.open(daemon).make_queue()
        workers = daemon.worker_pids()
        daemon.process.terminate()
        self.assertEqual(daemon.process.wait(5), 0)
        self.assertEqual([process_status(worker) for worker in workers], [None] * 3)
        self.assertEqual(list(daemon.folder.glob("yonder-worker-*")), [])
        with self.fails("ABORTED", text="shutting down"):
            polite.receive()


class SharedMemoryTest(GrpcTest):
    def setUp(self):
        self.daemon = self.enterContext(Daemon(listen=["unix:{folder}/s"]))
        self.path = str(self.daemon.folder / "s")

    def connect(self, path):
        link = self.enterContext(socket.socket(socket.AF_UNIX))
        link.settimeout(TIMEOUT)
        link.connect(path)
        return link

    def attach(self, path, name):
        """Returns the socket, the proof and the number of descriptors."""
        link = self.connect(path)
        greeting = f"yonder-attach {name}".encode()
        link.sendall(struct.pack("=I", len(greeting)) + greeting)
        answer, descriptors, _, _ = socket.recv_fds(link, 1000, 4)
        for descriptor in descriptors:
            self.addCleanup(os.close, descriptor)
        return link, answer[4:].decode(), len(descriptors)

    def test_a_session_attaches_once_and_lasts_as_long_as_its_socket(self):
        self.connect(self.path)  # A silent connection delays no other.
        for abstract in False, True:
            session = self.open(self.daemon, shared_memory=True)
            offer = session.opened.shared_memory
            path = "\0" + offer.abstract_socket if abstract else self.path
            link, *answer = self.attach(path, session.name)
            self.assertEqual(answer, [offer.proof, 2])
            self.assertEqual(self.attach(path, session.name)[1:], ("", 0))
            with self.fails("FAILED_PRECONDITION", text="shared memory"):
                session.ListDevices()
            link.close()
            wait_for_end(newest_worker(self.daemon))

    def test_an_attached_client_hears_why_its_worker_ended(self):
        link, _, _ = self.attach(self.path, self.open(self.daemon, shared_memory=True).name)
        os.kill(newest_worker(self.daemon), signal.SIGKILL)
        with link.makefile("rb") as rest:
            self.assertIn(b"killed by SIGKILL", rest.read())

    def test_only_an_unused_offer_can_be_taken_up(self):
        used = self.open(self.daemon, shared_memory=True).make_queue()
        for name in used.name, self.open(self.daemon).name, "0" * 32:
            self.assertEqual(self.attach(self.path, name)[1:], ("", 0))
        used.ListDevices()

    def test_the_offer_can_be_turned_off(self):
        daemon = self.enterContext(Daemon("--no-shared-memory"))
        self.assertFalse(self.open(daemon, shared_memory=True).opened.HasField("shared_memory"))


if __name__ == "__main__":
    unittest.main()
