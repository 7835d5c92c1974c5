"""Work during which the session is lost, or its link is cut."""

import itertools
import queue
from concurrent.futures import ThreadPoolExecutor

from support import MIB, Counter, Device, cl, error_of, main, noise, np, pause, report, resumed


class Watched:
    """Events with a callback each."""

    def __init__(self, *events):
        self.events = events
        self.calls = queue.SimpleQueue()
        for event in events:
            event.set_callback(cl.command_execution_status.COMPLETE, self.calls.put)

    def report(self, counter, **more):
        """Every value is an error code or an event's status."""
        # The callbacks come first, since they must fire while the program makes no call.
        report(callbacks=[self.calls.get() for _ in self.events],
               waits=[error_of(event.wait) for event in self.events],
               statuses=[event.command_execution_status for event in self.events],
               later_calls=[error_of(counter.queue.finish), error_of(counter.read),
                            error_of(counter.add_with_event, 1),
                            error_of(cl.Program(counter.context, "").build)], **more)


def crash():
    counter = Counter()
    counter.add_and_read(2)
    kernel = cl.Kernel(counter.program, "store_at")
    kernel.set_arg(0, np.uint64(16))
    gate = cl.UserEvent(counter.context)
    watched = Watched(counter.launch(kernel, [gate]), counter.add_with_event(1))
    gate.set_status(0)
    watched.report(counter)


def endless_kernel():
    counter = Counter()
    counter.add_and_read(2)
    kernel = cl.Kernel(counter.program, "spin")
    kernel.set_arg(0, counter.total)
    watched = Watched(counter.launch(kernel), counter.add_with_event(1))
    counter.queue.flush()
    report()
    watched.report(counter)


def gated():
    counter = Counter()
    counter.add_and_read(2)
    data = noise(8 * MIB, 1)
    buffer = counter.buffer(data.nbytes)
    gate = cl.UserEvent(counter.context)
    watched = Watched(
        counter.add_with_event(1, [gate]),
        cl.enqueue_copy(counter.queue, buffer, data, is_blocking=False),
        cl.enqueue_copy(counter.queue, np.zeros_like(data), buffer, is_blocking=False))
    with ThreadPoolExecutor() as pool:
        blocked_read = pool.submit(error_of, counter.read)
        pause()
        error_of(gate.set_status, 0)
        watched.report(counter, blocked_read=[blocked_read.result()])


def endless_transfers(direction):
    """Always has a transfer in flight, and checks each download that claims success."""
    device = Device()
    data = noise(32 * MIB, 1)
    buffer = device.buffer(data.nbytes)
    cl.enqueue_copy(device.queue, buffer, data)

    def start():
        host = data if direction == "up" else np.zeros_like(data)
        ends = (buffer, host) if direction == "up" else (host, buffer)
        return host, cl.enqueue_copy(device.queue, *ends, is_blocking=False)

    def transfer():
        in_flight = [start()]
        report()
        while True:
            in_flight.append(start())
            host, event = in_flight.pop(0)
            event.wait()
            assert host is data or np.array_equal(host, data), "a download has wrong data"

    report(transfer=[error_of(transfer)], later_calls=[error_of(device.queue.finish)])


def count_until_resumed():
    counter = Counter()
    counter.add_and_read(0)
    pause()
    expected = 0
    for amount in itertools.count(1):
        (counter.add if amount % 3 else counter.add_with_event)(amount)
        expected += amount
        if amount % 50 == 0:
            total = counter.read()
            if total != expected or resumed():
                return report(total=total, expected=expected)


def transfer_until_resumed():
    device = Device()
    data = noise(24 * MIB, 1)
    buffer = device.buffer(data.nbytes)
    pause()
    while True:
        data += np.uint64(1)
        back = np.zeros_like(data)
        cl.enqueue_copy(device.queue, buffer, data)
        cl.enqueue_copy(device.queue, back, buffer)
        wrong = int(np.count_nonzero(back != data))
        if wrong or resumed():
            return report(wrong_words=wrong)


def transfer_when_resumed():
    device = Device()
    data = noise(32 * MIB, 1)
    buffer = device.buffer(data.nbytes)
    cl.enqueue_copy(device.queue, buffer, data)
    pause()
    report(transfer=[error_of(cl.enqueue_copy, device.queue, buffer, data)],
           later_calls=[error_of(device.queue.finish)])


main(globals())
