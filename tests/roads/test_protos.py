from google.protobuf import text_format
from google.protobuf.descriptor_pool import DescriptorPool

from leade_ray.roads.protos import Schema

TABLE = {
    "base": {"Point": "x=1:int32", "Color": "RED=1 GREEN=3"},
    "demo": {
        "Path": "point=1:*base.Point kind=2:Path.Kind name=3:string color=4:base.Color end=5:Path.End",
        "Path.Kind": "OPEN=1 CLOSED=2",
        "Path.End": "",
    },
}


def test_the_wire_format_matches_a_hand_encoding():
    text = 'point {x: 150} point {} kind: CLOSED name: "a" color: GREEN end {}'
    path = text_format.Parse(text, Schema(TABLE)["demo.Path"]())
    assert path.SerializeToString() == bytes.fromhex("0a03089601 0a00 1002 1a0161 2003 2a00")


def test_two_schemas_may_use_one_name():
    first, second = Schema(TABLE), Schema({"base": {"Point": "y=1:int32"}})
    assert second["base.Point"].FromString(first["base.Point"](x=7).SerializeToString()).y == 7


def test_the_files_load_into_another_pool_in_order():
    pool = DescriptorPool()
    for file in Schema(TABLE).files.values():
        pool.AddSerializedFile(file.SerializeToString())
    assert pool.FindFieldByName("demo.Path.color").enum_type.full_name == "base.Color"
