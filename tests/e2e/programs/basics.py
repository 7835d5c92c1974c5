"""Ordinary uses of OpenCL."""

from pathlib import Path

from support import Counter, Device, cl, main, np, pause, report


def platforms():
    try:
        names = [platform.name for platform in cl.get_platforms()]
    except cl.Error as error:
        assert error.code == cl.status_code.PLATFORM_NOT_FOUND_KHR
        names = []
    maps = Path("/proc/self/maps").read_text()
    libraries = ("libyonder-icd", "libyonder-opencl", "libgrpc", "libprotobuf")
    report(platforms=names, loaded=[name for name in libraries if name in maps])


def connect():
    pause(shared_memory=Device().statistics()["shared_memory"])


def count():
    """Adds 1 to 100, and again each time that it is resumed."""
    counter = Counter()
    for _ in range(2):
        for amount in range(1, 101):
            counter.add(amount)
        pause(total=counter.read())


def arrays():
    import pyopencl.array

    device = Device()
    values = pyopencl.array.to_device(device.queue, np.arange(100_000, dtype=np.int64))
    squares = values * values
    report(platform=device.platform.name, last=int(squares.get()[-1]),
           sum=int(pyopencl.array.sum(squares).get()))


main(globals())
