"""A client with nothing but grpcio and the generated messages."""

import contextlib
import importlib
import queue
import sys
import types
import unittest

import grpc
from google.protobuf import symbol_database

from harness import BUILD, TIMEOUT

sys.path.insert(0, str(BUILD / "python"))
SERVICE = importlib.import_module("yonder.v1.service_pb2").DESCRIPTOR.services_by_name["Compute"]
StatusDetails = importlib.import_module("yonder.internal.v1.internal_pb2").StatusDetails

# Every message of yonder.v1, by name.
pb = types.SimpleNamespace(**{
    name: symbol_database.Default().GetSymbol(message.full_name)
    for file in (SERVICE.file, *SERVICE.file.dependencies)
    for name, message in file.message_types_by_name.items()})

MIB = 1 << 20
CL_DEVICE_NOT_AVAILABLE = -2
CL_OUT_OF_RESOURCES = -5
CL_BUILD_PROGRAM_FAILURE = -11
CL_INVALID_VALUE = -30
CL_INVALID_CONTEXT = -34
CL_INVALID_COMMAND_QUEUE = -36
CL_INVALID_MEM_OBJECT = -38
CL_INVALID_KERNEL = -48
CL_INVALID_OPERATION = -59


def connect(address):
    return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0),
                                           ("grpc.use_local_subchannel_pool", 1)])


def serialize(message):
    return message if isinstance(message, bytes) else message.SerializeToString()


class Duplex:
    """A two-way call, driven one message at a time."""

    def __init__(self, start):
        self._requests = queue.SimpleQueue()
        self.call = start(iter(self._requests.get, None))

    def send(self, message):
        self._requests.put(message)

    def receive(self):
        return next(self.call)

    def half_close(self):
        self._requests.put(None)

    def cancel(self):
        self.call.cancel()
        self.half_close()


class Session:
    """An open session. Each unary method of the service is a method that takes its fields."""

    def __init__(self, channel, protocol_version=1, **fields):
        self.channel = channel
        self.name = None
        self._duplexes = []
        self.opened = self.OpenSession(protocol_version=protocol_version, list_devices=True,
                                       **fields)
        self.name = self.opened.session
        self.device = self.opened.platforms[0].devices[0].id

    def __getattr__(self, method):
        request = getattr(pb, SERVICE.methods_by_name[method].input_type.name)
        return lambda **fields: self.call(method, request(**fields))

    def call(self, name, request):
        """Calls any method. Bytes may stand for a message."""
        method = SERVICE.methods_by_name[name]
        kind = {"Stream": "stream_stream", "Transfer": "stream_stream", "Upload": "stream_unary",
                "Download": "unary_stream"}.get(name, "unary_unary")
        stub = getattr(self.channel, kind)(f"/{SERVICE.full_name}/{name}", serialize,
                                           getattr(pb, method.output_type.name).FromString)
        metadata = [("yonder-session", self.name)] if self.name else []
        return stub(request, metadata=metadata, timeout=TIMEOUT)

    def duplex(self, name):
        self._duplexes.append(Duplex(lambda requests: self.call(name, requests)))
        return self._duplexes[-1]

    def stream(self, **first_message):
        """A Stream call whose first message has been answered, with that answer as `greeting`."""
        stream = self.duplex("Stream")
        stream.send(pb.StreamRequest(**first_message))
        stream.greeting = stream.receive()
        return stream

    def close(self):
        with contextlib.suppress(grpc.RpcError):
            self.CloseSession()
        for duplex in self._duplexes:
            duplex.cancel()

    def make_queue(self):
        self.context = self.CreateContext(devices=[self.device]).id
        self.queue = self.CreateQueue(context=self.context, device=self.device).id
        self.ordering = {"queue": self.queue}
        return self

    def make_buffer(self, **fields):
        return self.CreateBuffer(context=self.context, **fields).id

    def make_kernel(self, source, name):
        self.program = self.CreateProgram(context=self.context, source=source).id
        self.BuildProgram(program=self.program)
        return self.CreateKernel(program=self.program, name=name).id

    def read(self, buffer, size, offset=0):
        return self.ReadBuffer(ordering=self.ordering, buffer=buffer, offset=offset, size=size).data


def batch(sequence, *commands, **fields):
    return pb.StreamRequest(sequence=sequence, batch={"commands": commands}, **fields)


def replies_until(stream, tag):
    """The replies up to and including the one with this tag."""
    replies = []
    while not any(reply.tag == tag for reply in replies):
        replies += stream.receive().replies.replies
    return replies


class GrpcTest(unittest.TestCase):
    def open(self, daemon, **fields):
        channel = connect(daemon.address)
        self.addCleanup(channel.close)
        session = Session(channel, **fields)
        self.addCleanup(session.close)
        return session

    @contextlib.contextmanager
    def fails(self, status, code=None, text=""):
        """Expects a gRPC status by name, with an OpenCL code in both the trailer and details."""
        try:
            yield
        except grpc.RpcError as error:
            self.assertEqual(error.code().name, status, error.details())
            self.assertRegex(error.details(), text or ".")
            if code is not None:
                trailers = dict(error.trailing_metadata())
                self.assertEqual(trailers["yonder-opencl-code"], str(code), error.details())
                detail = StatusDetails.FromString(trailers["grpc-status-details-bin"]).details[0]
                self.assertEqual(detail.type_url, "type.googleapis.com/yonder.v1.Error")
                self.assertEqual(pb.Error.FromString(detail.value).code, code)
        else:
            self.fail(f"the call did not fail with {status}")
