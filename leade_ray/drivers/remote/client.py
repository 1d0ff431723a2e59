"""A driver whose decisions come from a Driver server."""

import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import grpc

from leade_ray.drivers.api import Control, Observation, Task, Trajectory
from leade_ray.drivers.remote import messages
from leade_ray.drivers.remote.connection import Connection, Endpoint
from leade_ray.drivers.remote.messages import pb

LONGEST_FAREWELL_S = 2.0


class RemoteDriver:
    reusable = True

    def __init__(self, endpoint: Endpoint, version: str, options_json: str, deadline_s: float) -> None:
        self._connection = Connection(endpoint, version)
        self._drive = self._connection.method("Drive", pb.DriveResponse, streams=True)
        self._options_json, self._deadline_s = options_json, deadline_s
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._responses: Any = None

    def reset(self, task: Task) -> None:
        self.finish()
        self._requests = SimpleQueue()
        self._responses = self._drive(iter(self._requests.get, None), timeout=self._deadline_s)
        ready = self._ask(task=messages.write_task(task, self._options_json)).ready
        self._connection.check_version(ready.version)
        if ready.needs_map:
            self._ask(map=messages.write_map(task.map))

    def step(self, observation: Observation) -> Control | Trajectory:
        return messages.read_command(self._ask(observation=messages.write_observation(observation)))

    def finish(self) -> None:
        """Ends the scenario's stream and waits for the server to do so, so that it never holds two of ours at once."""
        responses, self._responses = self._responses, None
        self._requests.put(None)
        if responses:
            impatience = threading.Timer(LONGEST_FAREWELL_S, responses.cancel)
            impatience.start()
            with suppress(grpc.RpcError):
                next(responses, None)
            impatience.cancel()
            responses.cancel()

    def close(self) -> None:
        self._requests.put(None)
        self._connection.close()

    def _ask(self, **request: Any) -> Any:
        self._requests.put(pb.DriveRequest(**request))
        try:
            response = next(self._responses, None)
        except grpc.RpcError as error:
            raise self._connection.explained(error) from None
        if response is None:
            raise self._connection.trouble("it ended the stream before the scenario was over")
        if response.HasField("failure"):
            raise messages.read_failure(response.failure)
        return response
