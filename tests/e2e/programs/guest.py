"""Hosts that make life hard for an ICD."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor

from support import Counter, cl, error_of, main, report


def in_child(work):
    """The exit status of a forked child. It leaves through exit(), so that its handlers run."""
    if (pid := os.fork()) == 0:
        raise SystemExit(work())
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def every_platform():
    counters = {platform.name: Counter(platform) for platform in cl.get_platforms()}
    for amount in range(1, 101):
        for counter in counters.values():
            counter.add(amount)
    report(**{name: counter.read() for name, counter in counters.items()})


def fork_after_use():
    counter = Counter()
    counter.add(40)

    def child():
        report(errors=[error_of(counter.read), error_of(counter.queue.finish),
                       error_of(counter.add_with_event, 1000), error_of(counter.buffer, 8),
                       error_of(cl.Context, [counter.device])])

    report(child=in_child(child), total=counter.add_and_read(2))


def fork_before_use():
    report(child=in_child(lambda: Counter().add_and_read(7)), total=Counter().add_and_read(42))


def with_library(path, mode):
    ctypes.CDLL(path, int(mode))
    report(total=Counter().add_and_read(42))


def echo_through_grpcio():
    import grpc

    server = grpc.server(ThreadPoolExecutor(1))
    handler = grpc.unary_unary_rpc_method_handler(lambda request, _: request)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("Host", {"Echo": handler})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]) as channel:
        answer = channel.unary_unary("/Host/Echo")(b"hello")
    server.stop(None).wait()
    return answer.decode()


def with_grpcio(first):
    echoes = [echo_through_grpcio()] if first == "grpcio" else []
    counter = Counter()
    counter.add_and_read(40)
    echoes.append(echo_through_grpcio())
    report(echoes=echoes, total=counter.add_and_read(2))


main(globals())
