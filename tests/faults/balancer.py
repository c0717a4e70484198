"""A TCP load balancer, which can drop all its connections."""

import itertools
import socket
import threading
from contextlib import suppress


class Balancer:
    def __init__(self, addresses):
        self._backends, self._open = itertools.cycle(addresses), []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def drop(self):
        while self._open:
            _end(self._open.pop())

    def close(self):
        _end(self._listener)
        self.drop()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                host, port = next(self._backends).split(":")
                try:
                    far = socket.create_connection((host, int(port)))
                except OSError:
                    near.close()
                    continue
                self._open += [near, far]
                for ends in [(near, far), (far, near)]:
                    threading.Thread(target=_forward, args=ends, daemon=True).start()


def _forward(source, sink):
    with suppress(OSError):
        source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            sink.sendall(data)
    _end(sink)


def _end(connection):
    with suppress(OSError), connection:
        connection.shutdown(socket.SHUT_RDWR)
