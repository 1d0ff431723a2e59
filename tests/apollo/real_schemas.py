"""Apollo's own schemas and messages: from the apollo-modules packages, and from a Cyber record."""

import ast
import re
import struct
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from google.protobuf import any_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from leade_ray.roads.protos import Schema

FOLDER = Path(__file__).parents[2] / "build" / "apollo-modules"
VERSIONS = {8: "8.0.2", 9: "9.0.2", 11: "11.0.0"}
FILES = [
    "chassis_msgs/chassis", "control_msgs/pad_msg", "localization_msgs/localization", "planning_msgs/pad_msg",
    "planning_msgs/planning", "perception_msgs/traffic_light_detection", "prediction_msgs/prediction_obstacle",
    "map_msgs/map",
]  # fmt: skip
RECORD = Schema({"record": {
    "Files": "file=1:bytes imports=2:*Files", "Channel": "name=1:string type=2:string files=3:Files",
    "Message": "channel=1:string content=3:bytes", "Chunk": "messages=1:*Message",
}})  # fmt: skip
CHUNK, CHANNEL, FIRST_SECTION = 2, 4, 16 + 2048


@cache
def package_pool(version):
    """Taken from the text of the generated modules, since several versions cannot be imported together."""
    root, pool, added = FOLDER / VERSIONS[version] / "apollo_modules", DescriptorPool(), {any_pb2.DESCRIPTOR.name}
    if not root.is_dir():
        pytest.skip("run scripts/fetch_apollo_schemas.sh")

    pool.AddSerializedFile(any_pb2.DESCRIPTOR.serialized_pb)

    def add(name):
        if name not in added:
            added.add(name)
            text = (root / name.replace(".proto", "_pb2.py")).read_text()
            file = FileDescriptorProto.FromString(ast.literal_eval(re.search(r"AddSerializedFile\((b.*)\)", text)[1]))
            for imported in file.dependency:
                add(imported)
            pool.Add(file)

    for name in FILES:
        add(f"modules/common_msgs/{name}.proto")
    return pool


@cache
def read_record(path):
    """The schemas that it embeds, and the last message of each channel."""
    data, at, pool, messages = path.read_bytes(), FIRST_SECTION, DescriptorPool(), {}

    def add(files):
        for imported in files.imports:
            add(imported)
        with suppress(TypeError):  # a channel that came without its schema
            pool.AddSerializedFile(files.file)

    while at < len(data):
        kind, size = struct.unpack_from("<i4xq", data, at)
        body, at = data[at + 16 : at + 16 + size], at + 16 + size
        if kind == CHANNEL:
            add(RECORD["record.Channel"].FromString(body).files)
        elif kind == CHUNK:
            messages |= {one.channel: one.content for one in RECORD["record.Chunk"].FromString(body).messages}
    return pool, messages


def decoded(pool, type_name, data):
    return GetMessageClass(pool.FindMessageTypeByName(type_name)).FromString(data)
