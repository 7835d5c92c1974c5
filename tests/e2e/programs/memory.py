"""A transfer too large for anyone on its way to keep a copy."""

from support import MIB, Device, cl, main, np, pause


def round_trip(size):
    device = Device()
    if device.device.max_mem_alloc_size < int(size):
        return pause(fits=False)
    words = np.empty(int(size) // 8, np.uint64)
    pieces = words.reshape(-1, MIB // 8)
    first = np.arange(1, pieces.shape[1] + 1, dtype=np.uint64)
    for index, piece in enumerate(pieces):
        np.add(first, np.uint64(index << 32), out=piece)
    buffer = device.buffer(words.nbytes)
    cl.enqueue_copy(device.queue, buffer, words)
    words.fill(0)
    cl.enqueue_copy(device.queue, words, buffer)
    pause(fits=True, wrong_pieces=[index for index, piece in enumerate(pieces)
                                   if not np.array_equal(piece, first + np.uint64(index << 32))])


main(globals())
