"""A client of Apollo's Cyber bridge.

A frame is an op byte and then blobs, each a little-endian uint32 length and that many bytes. Nothing is acknowledged.
"""

import secrets
import socket
import struct
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError

from leade_ray.drivers.apollo.schema import Channel
from leade_ray.errors import InfrastructureError
from leade_ray.roads.protos import Schema

REGISTER, SUBSCRIBE, DECLARE, MESSAGE = b"\1", b"\2", b"\3", b"\4"
MOST_NAME_BYTES, MOST_MESSAGE_BYTES = 1024, 64 * 2**20  # a plan with all its debug data is a few megabytes
SENDER = f"leade_ray_{secrets.token_hex(4)}"  # tells our messages from another campaign's
_LENGTH = struct.Struct("<I")


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


class Bridge:
    """A thread drains the socket, since a bridge drops or garbles what is not read. It keeps each channel's newest."""

    def __init__(
        self, address: str, schema: Schema, writes: Sequence[Channel], reads: Sequence[Channel], timeout_s: float
    ) -> None:
        self._address, self._schema = address, schema
        self._wanted = {channel.name.encode(): channel for channel in reads}
        self._newest: dict[Channel, bytes] = {}
        self._sent: Counter[Channel] = Counter()
        self._arrival = threading.Condition()
        self._lost: str | None = None
        try:
            self._socket = socket.create_connection(split_address(address), timeout_s)
        except OSError as error:
            raise self._trouble(f"{error.strerror or error}; is cyber_bridge running there?") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=self._drain, daemon=True).start()
        # Schemas come first: the bridge ignores a writer whose type it does not know, and all that it then writes.
        files = [file.SerializeToString() for file in schema.files.values()]
        frames = [REGISTER + _LENGTH.pack(len(files)) + _blobs(*files)]
        for op, channels in ((SUBSCRIBE, reads), (DECLARE, writes)):
            frames += [op + _blobs(channel.name.encode(), channel.type.encode()) for channel in channels]
        self._send(b"".join(frames))

    def publish(self, channel: Channel, now_s: float, /, **fields: Any) -> None:
        """Fills in the header, if the message has one."""
        message = self._schema[channel.type](**fields)
        if hasattr(message, "header"):
            self._sent[channel] += 1
            header = message.header
            header.timestamp_sec, header.module_name, header.sequence_num = now_s, SENDER, self._sent[channel]
        self._send(MESSAGE + _blobs(channel.name.encode(), message.SerializeToString()))

    def take(self, channel: Channel, wait_s: float = 0.0) -> Any:
        """The newest message that has not been taken, or None."""
        with self._arrival:
            self._arrival.wait_for(lambda: channel in self._newest or self._lost, wait_s)
            if self._lost:
                raise self._trouble(self._lost)
            data = self._newest.pop(channel, None)
        try:
            return None if data is None else self._schema[channel.type].FromString(data)
        except DecodeError:
            raise self._trouble(f"a message on {channel.name} is not an {channel.type}") from None

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # wakes the thread, which closes the socket

    def _send(self, data: bytes) -> None:
        try:
            self._socket.sendall(data)
        except OSError as error:
            cause = self._lost or f"the connection was lost: {error.strerror or error}"
            self.close()
            raise self._trouble(cause) from None

    def _drain(self) -> None:
        try:
            while True:
                if (op := self._read(1)) != MESSAGE:
                    raise ValueError(f"it sent a frame that starts with {op!r}; is that the bridge's port?")
                name, data = self._blob(MOST_NAME_BYTES), self._blob(MOST_MESSAGE_BYTES)
                if channel := self._wanted.get(name):
                    with self._arrival:
                        self._newest[channel] = data
                        self._arrival.notify_all()
        except (OSError, ValueError) as error:
            with self._arrival:
                self._lost = f"the connection was lost: {getattr(error, 'strerror', None) or error}"
                self._arrival.notify_all()
            self._socket.close()

    def _blob(self, most_bytes: int) -> bytes:
        (size,) = _LENGTH.unpack(self._read(_LENGTH.size))
        if size > most_bytes:
            raise ValueError(f"it sent a frame of {size:,} bytes, past the limit of {most_bytes:,}")
        return self._read(size)

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            with suppress(TimeoutError):  # the timeout is meant for sending
                if not (piece := self._socket.recv(min(size - len(data), 2**20))):
                    raise ValueError("it was closed")
                data += piece
        return bytes(data)

    def _trouble(self, cause: str) -> InfrastructureError:
        return InfrastructureError(f"Apollo's bridge at {self._address}: {cause}")


def _blobs(*parts: bytes) -> bytes:
    return b"".join(_LENGTH.pack(len(part)) + part for part in parts)
