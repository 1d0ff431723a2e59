"""One writer to a store: a lock on a disk, a heartbeat on an object store.

The heartbeat is written everywhere, since it also tells other machines how the run is going.
"""

import fcntl
import json
import logging
import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from typing import Any

import psutil

from leade_ray.errors import InputError
from leade_ray.storage.folder import Folder, StoreError

LOCK = ".lock"
HEARTBEAT = "writer.json"
BEAT_S = 4.0
MISSED_BEATS = 4
SETTLE_S = 0.5  # for the later of two writers that start together to overwrite the earlier


def last_beat(folder: Folder) -> dict[str, Any] | None:
    data = folder.read(HEARTBEAT)
    with suppress(ValueError):
        return json.loads(data) if data else None
    return None


def seems_alive(beat: dict[str, Any]) -> bool:
    is_gone = beat["host"] == socket.gethostname() and not psutil.pid_exists(beat["pid"])
    return not is_gone and time.time() - beat["time"] < BEAT_S * MISSED_BEATS


class Lease:
    """Held from construction until `release`."""

    def __init__(self, folder: Folder) -> None:
        self.token = secrets.token_hex(8)
        self.progress: dict[str, Any] = {}
        self.is_lost = False
        self._folder = folder
        self._lock: int | None = None
        self._released = threading.Event()
        if folder.is_local:
            self._take_lock()
        else:
            self._take_heartbeat()
        self._thread = threading.Thread(target=self._keep_beating, name="lease", daemon=True)
        self._thread.start()

    def release(self) -> None:
        self._released.set()
        self._thread.join()
        with suppress(StoreError):
            if self.is_held():
                self._folder.delete(HEARTBEAT)
        if self._lock is not None:
            os.close(self._lock)

    def is_held(self) -> bool:
        if self._lock is None and not self.is_lost:
            self.is_lost = (last_beat(self._folder) or {}).get("token") != self.token
        return not self.is_lost

    def beat(self) -> None:
        beat = {"token": self.token, "host": socket.gethostname(), "pid": os.getpid(), "time": time.time()}
        self._folder.write(HEARTBEAT, json.dumps(beat | {"progress": self.progress}).encode())

    def _take_lock(self) -> None:
        try:
            self._lock = os.open(self._folder.path(LOCK), os.O_CREAT | os.O_RDWR, 0o666)
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if self._lock is not None:
                os.close(self._lock)
            if isinstance(error, BlockingIOError):
                raise self._refusal() from None
            raise InputError(f"{self._folder}: cannot write: {error.strerror}") from None
        with suppress(StoreError):  # on a full disk, recovery may yet free some room
            self.beat()

    def _take_heartbeat(self) -> None:
        # Clocks differ between machines, so only a very old beat is trusted to be dead. A newer one is watched.
        seen = last_beat(self._folder)
        patience_s = BEAT_S * MISSED_BEATS
        give_up = time.monotonic() + patience_s
        if seen:
            logging.getLogger("leade_ray").warning("Checking that the last run on %s has ended.", self._folder)
        while seen and time.time() - seen["time"] < 10 * patience_s and time.monotonic() < give_up:
            time.sleep(BEAT_S / 4)
            now = last_beat(self._folder)
            if now and now != seen:
                raise self._refusal()
            seen = now
        self.beat()
        time.sleep(SETTLE_S)
        if not self.is_held():
            raise self._refusal()

    def _keep_beating(self) -> None:
        while not self._released.wait(BEAT_S):
            with suppress(StoreError):  # the rigs report a failing store
                if self.is_held():
                    self.beat()

    def _refusal(self) -> InputError:
        beat = last_beat(self._folder)
        who = f" (process {beat['pid']} on {beat['host']})" if beat else ""
        return InputError(f"{self._folder}: another run is writing to this store{who}; stop it or choose another --out")
