"""A Cyber bridge as strict and as silent as the real one, on a loopback port."""

import random
import socket
import struct
import threading
import time
from collections import defaultdict
from contextlib import suppress

from google.protobuf.descriptor_pool import DescriptorPool


def frame(channel, payload):
    return b"\4" + b"".join(struct.pack("<I", len(part)) + part for part in (channel.encode(), payload))


def wait_for(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up, "timed out"
        time.sleep(0.005)


class BridgeDouble:
    """`on_message` stands for the modules behind it. `received` keeps what reached them, by channel."""

    def __init__(self, port=0):
        self.received, self.types, self.dropped = defaultdict(list), {}, 0
        self._pool, self._readers, self._lock = DescriptorPool(), {}, threading.RLock()
        self._random = random.Random(0)
        self._server = socket.create_server(("127.0.0.1", port))
        self.port = self._server.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def on_message(self, channel, data):
        pass

    def is_read(self, channel):
        return any(channel in channels for channels in list(self._readers.values()))

    def emit(self, channel, data):
        for client, channels in list(self._readers.items()):
            if channel in channels:
                self.send_split(client, frame(channel, data))

    def send_split(self, client, data):
        cuts = sorted(self._random.randrange(len(data)) for _ in range(2))
        with self._lock, suppress(OSError):
            for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
                client.sendall(data[start:stop])

    @property
    def clients(self):
        return list(self._readers)

    def drop_clients(self):
        for client in self.clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def close(self):
        with suppress(OSError):
            self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
        self.drop_clients()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._server.accept()
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._readers[client] = set()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        writers = set()  # they end with the connection
        with client, client.makefile("rb") as stream, suppress(OSError, struct.error):

            def count():
                return struct.unpack("<I", stream.read(4))[0]

            while (op := stream.read(1)) in (b"\1", b"\2", b"\3", b"\4"):
                parts = [stream.read(count()) for _ in range(count() if op == b"\1" else 2)]
                with self._lock:
                    self._handle(client, writers, op[0], parts)
        del self._readers[client]

    def _handle(self, client, writers, op, parts):
        if op == 1:
            for part in parts:
                with suppress(TypeError):  # a file that comes before its imports
                    self._pool.AddSerializedFile(part)
            return
        channel = parts[0].decode()
        if op == 2:
            self._readers[client].add(channel)
        elif op == 3:
            with suppress(KeyError):
                self.types[channel] = self._pool.FindMessageTypeByName(parts[1].decode()).full_name
                writers.add(channel)
        elif channel in writers:
            self.received[channel].append(parts[1])
            self.emit(channel, parts[1])
            self.on_message(channel, parts[1])
        else:
            self.dropped += 1
