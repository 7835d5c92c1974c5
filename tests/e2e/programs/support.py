"""What the Python client programs share. Each runs the function that its first argument names."""

import ctypes
import json
import select
import sys

import numpy as np
import pyopencl as cl

MIB = 1 << 20
# For what PyOpenCL cannot do, such as a launch without an event.
LOADER = ctypes.CDLL("libOpenCL.so.1")
LOADER.clGetExtensionFunctionAddressForPlatform.restype = ctypes.c_void_p

SOURCE = """
kernel void add(global ulong* total, ulong amount) { *total += amount; }
kernel void store_at(ulong address) { *(global volatile int*)address = 1; }
kernel void spin(global volatile ulong* total) { while (*total != 1) continue; }
"""


def main(functions):
    functions[sys.argv[1]](*sys.argv[2:])


def report(**values):
    print(json.dumps(values), flush=True)


def pause(**values):
    """Reports, and waits for the test."""
    report(**values)
    sys.stdin.buffer.raw.read(1)


def resumed():
    """Whether the test has asked to go on."""
    ready = select.select([sys.stdin], [], [], 0)[0]
    if ready:
        sys.stdin.buffer.raw.read(1)
    return bool(ready)


def error_of(call, *arguments):
    """The call's OpenCL error code, or 0."""
    try:
        call(*arguments)
    except cl.Error as error:
        return error.code
    return 0


def handle(wrapper):
    return ctypes.c_void_p(wrapper.int_ptr)


def noise(size, seed):
    return np.random.default_rng(seed).integers(1 << 63, size=size // 8, dtype=np.uint64)


class Device:
    """A queue on a platform's first device."""

    def __init__(self, platform=None):
        self.platform = platform or cl.get_platforms()[0]
        self.device = self.platform.get_devices()[0]
        self.context = cl.Context([self.device])
        self.queue = cl.CommandQueue(self.context)

    def buffer(self, size):
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, size)

    def statistics(self):
        address = LOADER.clGetExtensionFunctionAddressForPlatform(handle(self.platform),
                                                                  b"clGetStatisticYONDER")
        get = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)(address)
        values = {}
        for name in ("round_trips", "commands", "batches", "replies", "bytes_sent",
                     "bytes_received", "shared_memory"):
            value = ctypes.c_uint64()
            assert get(handle(self.platform), name.encode(), ctypes.byref(value)) == 0
            values[name] = value.value
        return values

    def cost(self, work):
        """How much each statistic grows during work()."""
        before = self.statistics()
        work()
        return {name: value - before[name] for name, value in self.statistics().items()}


class Counter(Device):
    """A total on the device, which shows a launch that was lost or that ran twice."""

    def __init__(self, platform=None):
        super().__init__(platform)
        self.program = cl.Program(self.context, SOURCE).build()
        self.total = self.buffer(8)
        cl.enqueue_copy(self.queue, self.total, np.zeros(1, np.uint64))
        self.kernel = cl.Kernel(self.program, "add")
        self.kernel.set_arg(0, self.total)

    def add(self, amount):
        """Launches without an event."""
        self.kernel.set_arg(1, np.uint64(amount))
        one = ctypes.byref(ctypes.c_size_t(1))
        status = LOADER.clEnqueueNDRangeKernel(handle(self.queue), handle(self.kernel), 1, None,
                                               one, one, 0, None, None)
        assert status == 0, status

    def add_with_event(self, amount, wait_for=None):
        self.kernel.set_arg(1, np.uint64(amount))
        return self.launch(self.kernel, wait_for)

    def launch(self, kernel, wait_for=None):
        return cl.enqueue_nd_range_kernel(self.queue, kernel, (1,), (1,), wait_for=wait_for)

    def read(self):
        value = np.zeros(1, np.uint64)
        cl.enqueue_copy(self.queue, value, self.total)
        return int(value[0])

    def add_and_read(self, amount):
        self.add(amount)
        return self.read()
