"""The Stream and Transfer calls."""

import random
import unittest

import plain_client as cl
from harness import Daemon
from plain_client import MIB, GrpcTest, batch, pb, replies_until

CL_MEM_REFERENCE_COUNT = 0x1105


class StreamTest(GrpcTest):
    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon(listen=["unix:{folder}/s"]))

    def setUp(self):
        self.session = self.open(self.daemon).make_queue()
        self.buffer = self.session.make_buffer(size=2 * MIB)
        self.place = {"ordering": self.session.ordering, "buffer": self.buffer}

    def test_a_resumed_stream_runs_a_repeated_batch_once_and_resends_its_reply(self):
        retain = batch(1, {"tag": 1, "retain": {"objects": [self.buffer]}})
        first = self.session.stream()
        first.send(retain)
        response = first.receive()
        self.assertEqual((response.sequence, response.acknowledged), (1, 1))
        first.cancel()

        second = self.session.stream()
        self.assertEqual(second.greeting, pb.StreamResponse(acknowledged=1))
        self.assertEqual(second.receive(), response)
        second.send(retain)
        second.send(batch(2, {"tag": 2, "get_info": {"object": self.buffer,
                                                     "parameter": CL_MEM_REFERENCE_COUNT}}))
        self.assertEqual([(reply.tag, reply.info.number) for reply in replies_until(second, 2)],
                         [(2, 2)])

    def test_a_new_call_replaces_the_old_one(self):
        first = self.session.stream()
        first.send(batch(1, {"tag": 1, "list_devices": {}}))
        first.receive()
        second = self.session.stream(acknowledged=1)
        with self.fails("CANCELLED", text="replaced"):
            first.receive()
        second.send(batch(2, {"tag": 2, "list_devices": {}}))
        self.assertEqual(second.receive().sequence, 2)

    def test_impossible_numbers_are_refused(self):
        with self.fails("INVALID_ARGUMENT", cl.CL_INVALID_VALUE, "batch 2 came where 1 was due"):
            self.session.stream(sequence=2)
        with self.fails("INVALID_ARGUMENT", cl.CL_INVALID_VALUE, "never sent"):
            self.session.stream(acknowledged=2**64 - 1)
        self.assertEqual(self.session.stream().greeting.acknowledged, 0)

    def test_a_batch_too_large_for_a_frame_is_refused(self):
        with self.fails("RESOURCE_EXHAUSTED", cl.CL_OUT_OF_RESOURCES, "fragments"):
            self.session.stream(sequence=1,
                                batch={"commands": [{"fragment": {"data": bytes(4 * MIB - 100)}}]})

    def test_a_malformed_batch_ends_its_session(self):
        stream = self.session.stream()
        stream.send(b"\x08\x01\x1a\x03\x0a\xff\xff")
        with self.fails("ABORTED", text="malformed"):
            stream.receive()
        self.open(self.daemon).make_queue()

    def test_a_late_failure_poisons_its_queue_until_it_is_resumed(self):
        queue = self.session.queue
        read = {"read_buffer": {**self.place, "size": 4}}
        stream = self.session.stream()
        stream.send(batch(
            1,
            {"write_buffer": {**self.place, "data": b"good"}},
            {"write_buffer": {**self.place, "data": b"past", "offset": 2 * MIB}},
            {"write_buffer": {**self.place, "data": b"lost"}},
            {"tag": 1, **read},
            {"resume_queue": {"queue": queue}},
            {"tag": 2, **read}))
        replies = replies_until(stream, 2)
        self.assertEqual([(reply.tag, reply.error.code, reply.failed_queue) for reply in replies],
                         [(0, cl.CL_INVALID_VALUE, queue), (0, cl.CL_INVALID_VALUE, 0),
                          (1, cl.CL_INVALID_VALUE, 0), (2, 0, 0)])
        self.assertEqual(replies[-1].data.data, b"good")

    def test_batches_without_replies_are_acknowledged(self):
        stream = self.session.stream()
        for sequence in range(1, 25):
            stream.send(batch(sequence, {"write_buffer": {**self.place, "data": bytes(MIB)}}))
        while (response := stream.receive()).acknowledged < 24:
            self.assertEqual(response.sequence, 0)

    def test_replies_pause_at_the_window_and_go_on_when_acknowledged(self):
        stream = self.session.stream()
        stream.send(batch(1, *({"tag": tag, "read_buffer": {**self.place, "size": MIB}}
                               for tag in range(1, 21))))
        tags = []
        while len(tags) < 8:
            response = stream.receive()
            tags += [reply.tag for reply in response.replies.replies]
        # Had a ninth been numbered, this acknowledgement would be possible.
        with self.fails("INVALID_ARGUMENT", cl.CL_INVALID_VALUE, "never sent"):
            self.session.stream(acknowledged=response.sequence + 1)
        stream = self.session.stream(acknowledged=response.sequence)
        while len(tags) < 20:
            response = stream.receive()
            tags += [reply.tag for reply in response.replies.replies]
            stream.send(pb.StreamRequest(acknowledged=response.sequence))
        self.assertEqual(tags, list(range(1, 21)))

    def test_slots_carry_data_and_ignore_an_old_put(self):
        data = random.Random(2).randbytes(2 * MIB)
        transfer = self.session.duplex("Transfer")
        for serial, content in (5, data), (5, b"repeated"), (4, b"older"):
            transfer.send(pb.TransferRequest(slot=1, serial=serial, data=content))
            self.assertEqual(transfer.receive().data, b"")
        self.session.WriteBuffer(**self.place, size=len(data), slot=1)
        self.session.ReadBuffer(**self.place, size=len(data), slot=32)
        transfer.send(pb.TransferRequest(slot=32, size=len(data)))
        self.assertTrue(transfer.receive().data == data)

    def test_wrong_slots_are_refused(self):
        for fields in ({"slot": 0, "size": 1}, {"slot": 33, "serial": 1, "data": b"x"},
                       {"slot": 1, "size": 2**64 - 1},
                       {"slot": 32, "serial": 1, "data": bytes(2 * MIB + 1)}):
            with self.fails("INVALID_ARGUMENT", cl.CL_INVALID_VALUE, "no slot"):
                next(self.session.call("Transfer", iter([pb.TransferRequest(**fields)])))


if __name__ == "__main__":
    unittest.main()
