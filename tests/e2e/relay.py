"""TCP relays on loopback that count, hold back or cut the traffic between a client and a daemon."""

import contextlib
import random
import socket
import struct
import threading
import time


class Relay:
    """Forwards every connection to `target` for the length of a `with` block."""

    def __init__(self, target):
        host, port = target.rsplit(":", 1)
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._changed = threading.Condition()
        self._sockets = set()
        self._silent = False
        self._closed = False
        self.bytes_up = 0
        self.bytes_down = 0

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            self._hang_up(self._listener, *self._sockets)
        self._listener.close()

    def fall_silent(self):
        """From now on nothing gets through, not even the end of a connection."""
        self._silent = True

    def _forward(self, data, sink, upward):
        sink.sendall(data)

    @staticmethod
    def _hang_up(*ends):
        for end in ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                # Closing resets the connection, so that a peer that is only writing notices too.
                end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            with self._changed:
                self._sockets |= {client, server}
            downward = threading.Thread(target=self._pump, args=(server, client, False))
            downward.start()
            self._pump(client, server, True)
            downward.join()
            with self._changed:
                self._sockets -= {client, server}

    def _pump(self, source, sink, upward):
        with contextlib.suppress(OSError):
            while (data := source.recv(1 << 18)) and not self._silent:
                with self._changed:
                    if upward:
                        self.bytes_up += len(data)
                    else:
                        self.bytes_down += len(data)
                self._forward(data, sink, upward)
        with self._changed:
            self._changed.wait_for(lambda: not self._silent or self._closed)
        self._hang_up(source, sink)


class HoldingRelay(Relay):
    """Between hold() and let_go(), the server's bytes get through only on deliver()."""

    _held = None

    def hold(self):
        self._held = []

    def deliver(self):
        """Says whether anything was waiting."""
        with self._changed:
            held, self._held = self._held, []
            for sink, data in held:
                sink.sendall(data)
        return bool(held)

    def let_go(self):
        with self._changed:
            self.deliver()
            self._held = None

    def _forward(self, data, sink, upward):
        with self._changed:
            if not upward and self._held is not None:
                return self._held.append((sink, data))
        sink.sendall(data)


class CuttingRelay(Relay):
    """Cuts the link at random bytes of either direction: one connection, or all at once."""

    def __init__(self, target, seed):
        super().__init__(target)
        self._random = random.Random(seed)
        self.cuts_left = 0

    def cut(self, times, max_gap):
        with self._changed:
            self.cuts_left, self._max_gap = times, max_gap
            self._gap = self._random.randrange(max_gap)

    def _forward(self, data, sink, upward):
        victims = []
        with self._changed:
            if self.cuts_left > 0:
                self._gap -= len(data)
                if self._gap < 0:
                    data = data[:self._gap]
                    victims = self._random.choice([[sink], list(self._sockets)])
                    self.cut(self.cuts_left - 1, self._max_gap)
        try:
            sink.sendall(data)
        finally:
            self._hang_up(*victims)


class SlowRelay(Relay):
    """Carries at most 20 MB a second on each connection."""

    def _forward(self, data, sink, upward):
        time.sleep(len(data) / 20e6)
        sink.sendall(data)
