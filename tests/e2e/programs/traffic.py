"""Work whose traffic is counted. Each reports once when it is ready, and then with the cost."""

from support import MIB, Counter, Device, cl, main, noise, np, pause


def query(counter, event):
    counter.kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, counter.device)
    return (counter.platform.name, counter.device.max_work_group_size, counter.context.devices,
            counter.queue.properties, counter.total.size, counter.program.num_devices,
            counter.kernel.function_name, counter.kernel.num_args, event.command_type)


def launches(count, style):
    counter = Counter()
    first = counter.add_with_event(0)
    query(counter, first)
    counter.queue.finish()

    def work():
        for amount in range(1, int(count) + 1):
            (counter.add_with_event if style == "events" else counter.add)(amount)
            if style == "queries":
                query(counter, first)
            if style == "finishes":
                counter.queue.finish()
        counter.queue.finish()

    pause()
    pause(**counter.cost(work))
    pause(total=counter.read())


def creations():
    counter = Counter()

    def create():
        buffer = counter.buffer(4096)
        buffer.get_sub_region(0, 1024)
        cl.CommandQueue(counter.context)
        cl.Sampler(counter.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
        cl.Image(counter.context, cl.mem_flags.READ_WRITE,
                 cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8), (8, 8))
        cl.Kernel(counter.program, "add")
        cl.UserEvent(counter.context).set_status(0)

    create()
    cost = counter.cost(lambda: [create() for _ in range(100)])
    pause(total=counter.add_and_read(7), **cost)


def transfer(mebibytes, kind="noise"):
    device = Device()
    data = noise(int(mebibytes) * MIB, 1)
    if kind == "repeating":
        data = np.resize(data[:1000], data.size)
    back = np.zeros_like(data)
    buffer = device.buffer(data.nbytes)
    pause()
    pause(**device.cost(lambda: (cl.enqueue_copy(device.queue, buffer, data),
                                 device.queue.finish())))
    cost = device.cost(lambda: cl.enqueue_copy(device.queue, back, buffer))
    pause(intact=np.array_equal(data, back), **cost)


main(globals())
