"""Adds two vectors with nothing but grpcio and the modules generated from Yonder's .proto files.

Usage: vector_add.py ADDRESS
docs/plain-grpc.md shows how to generate the modules.
"""

import array
import sys
from typing import Any

import grpc
from yonder.v1 import memory_pb2, objects_pb2, programs_pb2, service_pb2, service_pb2_grpc

SOURCE = """
kernel void add(global float* sum, global const float* other) {
  sum[get_global_id(0)] += other[get_global_id(0)];
}"""
# Upload and Download carry any amount, in messages that stay under gRPC's limit of 4 MiB.
CHUNK_SIZE = 1 << 20
COUNT = 2_000_000


class Session:
    """A session for the length of a `with` block. `call` names it in each request."""

    def __init__(self, address: str) -> None:
        self.channel = grpc.insecure_channel(address)
        self.stub = service_pb2_grpc.ComputeStub(self.channel)

    def __enter__(self) -> "Session":
        opened = self.stub.OpenSession(
            service_pb2.OpenSessionRequest(protocol_version=1, list_devices=True))
        self.metadata = [("yonder-session", opened.session)]
        self.device = opened.platforms[0].devices[0]
        return self

    def __exit__(self, *_: object) -> None:
        with self.channel:
            self.call("CloseSession", service_pb2.CloseSessionRequest())

    def call(self, method: str, request: Any) -> Any:
        return getattr(self.stub, method)(request, metadata=self.metadata)


def upload(session: Session, context: int, queue: int, data: bytes) -> int:
    """Returns the ID of a new buffer that holds the data."""
    buffer: int = session.call(
        "CreateBuffer", memory_pb2.CreateBufferRequest(context=context, size=len(data))).id
    session.call("Upload", (
        memory_pb2.UploadRequest(queue=queue, buffer=buffer, data=data[start:start + CHUNK_SIZE])
        for start in range(0, len(data), CHUNK_SIZE)))
    return buffer


def add(session: Session, left: bytes, right: bytes) -> bytes:
    call, device = session.call, session.device.id
    context = call("CreateContext", objects_pb2.CreateContextRequest(devices=[device])).id
    queue = call("CreateQueue", objects_pb2.CreateQueueRequest(context=context, device=device)).id
    program = call(
        "CreateProgram", programs_pb2.CreateProgramRequest(context=context, source=SOURCE)).id
    call("BuildProgram", programs_pb2.BuildProgramRequest(program=program))
    kernel = call("CreateKernel", programs_pb2.CreateKernelRequest(program=program, name="add")).id

    total, other = (upload(session, context, queue, data) for data in (left, right))
    call("EnqueueKernel", programs_pb2.EnqueueKernelRequest(
        ordering={"queue": queue}, kernel=kernel, global_size=[len(left) // 4],
        arguments=[{"index": 0, "memory": total}, {"index": 1, "memory": other}]))
    chunks = call("Download", memory_pb2.DownloadRequest(queue=queue, buffer=total, size=len(left)))
    return b"".join(chunk.data for chunk in chunks)


def multiples_of(step: int) -> bytes:
    return array.array("f", range(0, step * COUNT, step)).tobytes()


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    try:
        with Session(sys.argv[1]) as session:
            if add(session, multiples_of(1), multiples_of(2)) != multiples_of(3):
                sys.exit("the sums are wrong")
            print(f"{COUNT} sums from {session.device.name} are right")
    except grpc.RpcError as error:
        sys.exit(f"{sys.argv[1]}: {error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
