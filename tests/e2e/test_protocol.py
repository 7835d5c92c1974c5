"""The unary and bulk calls, as a stock gRPC client sees them."""

import random
import struct
import unittest

import plain_client as cl
from harness import TIMEOUT, Daemon
from plain_client import MIB, SERVICE, GrpcTest, pb

ADD = """kernel void add(global const int* a, global const int* b, global int* sum) {
  sum[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}"""
MALFORMED = b"\x0a\xff\xff"
CL_MEM_REFERENCE_COUNT = 0x1105


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


class ProtocolTest(GrpcTest):
    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon("--warm-workers", "2"))

    def setUp(self):
        self.session = self.open(self.daemon).make_queue()

    def tearDown(self):
        # Whatever the test sent, the daemon and the session still work.
        self.assertTrue(self.session.ListDevices().platforms)

    def add(self, kernel, buffers, count):
        session = self.session
        arguments = [{"index": index, "memory": buffer} for index, buffer in enumerate(buffers)]
        event = session.EnqueueKernel(ordering={"queue": session.queue, "return_event": True},
                                      kernel=kernel, arguments=arguments, global_size=[count]).event
        session.Wait(events=[event])
        return session.read(buffers[2], 4 * count)

    def test_adds_vectors(self):
        session = self.session
        buffers = [session.make_buffer(data=ints(1, 2, 3)), session.make_buffer(size=12),
                   session.make_buffer(size=12)]
        session.WriteBuffer(ordering=session.ordering, buffer=buffers[1], data=ints(10, 20, 30))
        self.assertEqual(self.add(session.make_kernel(ADD, "add"), buffers, 3), ints(11, 22, 33))
        session.Finish(queue=session.queue)

    def test_health_says_serving(self):
        check = self.session.channel.unary_unary("/grpc.health.v1.Health/Check")
        for name in b"", b"yonder.v1.Compute":
            self.assertEqual(check(bytes([0x0a, len(name)]) + name, timeout=TIMEOUT), b"\x08\x01")

    def test_reflection_describes_the_service(self):
        reflect = self.session.channel.stream_stream(
            "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
        list_services, file_containing_symbol = b"\x3a\x00", b"\x22\x11yonder.v1.Compute"
        services, files = reflect(iter([list_services, file_containing_symbol]), timeout=TIMEOUT)
        self.assertIn(b"yonder.v1.Compute", services)
        self.assertIn(b"EnqueueKernelRequest", files)

    def test_every_method_is_served_and_needs_a_known_session(self):
        stranger = self.open(self.daemon)
        stranger.close()
        for name, status in ("0" * 32, "NOT_FOUND"), (None, "INVALID_ARGUMENT"):
            stranger.name = name
            for method in set(SERVICE.methods_by_name) - {"OpenSession"}:
                streams = method in ("Stream", "Transfer", "Upload")
                with self.subTest(method), self.fails(status, text="session"):
                    next(stranger.call(method, iter([b""]) if streams else b""))

    def test_another_version_is_refused(self):
        with self.fails("FAILED_PRECONDITION", cl.CL_INVALID_OPERATION,
                        "version 7 .* version 1; upgrade yonderd"):
            self.open(self.daemon, protocol_version=7)

    def test_upload_and_download_carry_20_mib(self):
        session = self.session
        data = random.Random(1).randbytes(20 * MIB + 5)
        target = {"queue": session.queue, "buffer": session.make_buffer(size=21 * MIB), "offset": 3}
        requests = [pb.UploadRequest(**target)]
        requests += [pb.UploadRequest(data=data[start:start + 3 * MIB])
                     for start in range(0, len(data), 3 * MIB)]
        self.assertEqual(session.call("Upload", iter(requests)).size, len(data))
        pieces = [piece.data for piece in session.Download(size=len(data), **target)]
        self.assertEqual(max(map(len, pieces)), MIB)
        self.assertTrue(b"".join(pieces) == data)
        self.assertEqual(session.read(target["buffer"], 4, offset=3), data[:4])

    def test_children_outlive_released_parents(self):
        session = self.session
        kernel = session.make_kernel(ADD, "add")
        parent = session.make_buffer(data=ints(4, 5, 6, 7))
        child = session.CreateSubBuffer(buffer=parent, size=8).id
        result = session.make_buffer(size=8)
        session.Release(objects=[session.context, session.program, parent])
        self.assertEqual(self.add(kernel, [child, child, result], 2), ints(8, 10))
        with self.fails("NOT_FOUND", cl.CL_INVALID_CONTEXT):
            session.make_buffer(size=8)

    def test_an_id_is_stale_after_its_last_release(self):
        session = self.session
        buffer = session.make_buffer(data=b"abcd")
        session.Retain(objects=[buffer])
        for count in 2, 1:
            info = session.GetInfo(object=buffer, parameter=CL_MEM_REFERENCE_COUNT)
            self.assertEqual((info.number, session.read(buffer, 4)), (count, b"abcd"))
            session.Release(objects=[buffer])
        with self.fails("NOT_FOUND", cl.CL_INVALID_MEM_OBJECT, "CL_INVALID_MEM_OBJECT"):
            session.read(buffer, 4)
        with self.fails("INVALID_ARGUMENT", cl.CL_INVALID_VALUE):
            session.Release(objects=[buffer])

    def test_wrong_foreign_and_wrong_kind_ids_are_refused(self):
        session = self.session
        foreign = self.open(self.daemon).make_queue().make_buffer(id=5000, size=4)
        for wrong in 0, 2**64 - 1, foreign, session.context:
            with self.subTest(wrong):
                with self.fails("NOT_FOUND", cl.CL_INVALID_MEM_OBJECT):
                    session.read(wrong, 4)
                with self.fails("NOT_FOUND", cl.CL_INVALID_COMMAND_QUEUE):
                    session.Finish(queue=wrong)
                with self.fails("NOT_FOUND", cl.CL_INVALID_KERNEL):
                    session.EnqueueKernel(ordering=session.ordering, kernel=wrong, global_size=[1])

    def test_overflowing_ranges_are_refused(self):
        session = self.session
        buffer = session.make_buffer(size=64)
        for offset, size in (61, 4), (2**64 - 2, 4), (4, 2**64 - 2), (2**63, 2**63):
            place = {"buffer": buffer, "offset": offset}
            calls = [
                lambda: session.read(buffer, size, offset),
                lambda: session.CreateSubBuffer(size=size, **place),
                lambda: session.FillBuffer(ordering=session.ordering, size=size, pattern=b"x",
                                           **place),
                lambda: list(session.Download(queue=session.queue, size=size, **place)),
                lambda: session.call("Upload", iter(
                    [pb.UploadRequest(queue=session.queue, data=bytes(64), **place)]))]
            for index, call in enumerate(calls):
                with self.subTest(offset=offset, size=size, call=index):
                    with self.fails("INVALID_ARGUMENT", cl.CL_INVALID_VALUE):
                        call()

    def test_plain_bytes_are_no_buffer_argument(self):
        kernel = self.session.make_kernel(ADD, "add")
        with self.fails("NOT_FOUND", cl.CL_INVALID_MEM_OBJECT, "argument 1.*takes a buffer"):
            self.session.SetKernelArg(kernel=kernel, argument={"index": 1, "value": b"AAAAAAAA"})

    def test_malformed_messages_are_refused(self):
        for method in "OpenSession", "CreateBuffer", "Download", "Upload", "Transfer", "Stream":
            streams = method in ("Stream", "Transfer", "Upload")
            with self.subTest(method):
                with self.fails("INVALID_ARGUMENT", cl.CL_INVALID_VALUE, "malformed"):
                    next(self.session.call(method, iter([MALFORMED]) if streams else MALFORMED))

    def test_a_request_just_too_large_for_a_frame_is_refused(self):
        with self.fails("RESOURCE_EXHAUSTED", cl.CL_OUT_OF_RESOURCES, "Upload"):
            self.session.make_buffer(data=bytes(4 * MIB - 100))

    def test_a_header_cannot_leave_its_folder(self):
        program = self.session.CreateProgram(context=self.session.context, source=ADD).id
        for name in "../x", "../../x", "a/../../x", f"{self.daemon.folder}/x":
            with self.subTest(name), self.fails("INVALID_ARGUMENT", cl.CL_INVALID_VALUE, "header"):
                self.session.BuildProgram(program=program, headers=[{"name": name, "content": b""}])
        self.assertEqual(list(self.daemon.folder.rglob("x")), [])

    def test_a_long_build_log_fits_the_trailers(self):
        for filler in "x", "é":
            source = f"#error first mistake {filler * 20000}\n"
            program = self.session.CreateProgram(context=self.session.context, source=source).id
            with self.fails("INVALID_ARGUMENT", cl.CL_BUILD_PROGRAM_FAILURE,
                            "(?s)CL_BUILD_PROGRAM_FAILURE.*first mistake.*cut short"):
                self.session.BuildProgram(program=program)


if __name__ == "__main__":
    unittest.main()
