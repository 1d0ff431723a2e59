"""Protocol Buffers (proto2) message classes from compact field tables, with no compiler and no generated code.

    schema = Schema({"demo": {
        "Point": "x=1:double y=2:double",
        "Path": "point=1:*Point kind=2:Path.Kind",
        "Path.Kind": "OPEN=1 CLOSED=2",
    }})
    path = schema["demo.Path"].FromString(data)

A field is `name=number:type`, and `*` makes it repeated. A row with no types is an enum, whose first value is its
default. `Outer.Inner` nests in the row `Outer` above it. A type from another package is written in full, and that
package comes earlier in the table.
"""

from collections.abc import Mapping
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

SCALARS = {name.removeprefix("TYPE_").lower(): number for name, number in FieldDescriptorProto.Type.items()}


class Schema:
    """Its pool is private, so the same type names may also be loaded from a user's own generated modules."""

    def __init__(self, packages: Mapping[str, Mapping[str, str]]) -> None:
        self.pool = DescriptorPool()
        self.files: dict[str, FileDescriptorProto] = {}  # by package, each after those it depends on
        for package, rows in packages.items():
            self.files[package] = self._describe(package, rows)
            self.pool.Add(self.files[package])

    def __getitem__(self, full_name: str) -> Any:
        return GetMessageClass(self.pool.FindMessageTypeByName(full_name))

    def _describe(self, package: str, rows: Mapping[str, str]) -> FileDescriptorProto:
        file = FileDescriptorProto(name=f"{package}.proto", package=package, syntax="proto2")
        messages: dict[str, Any] = {}
        for path, row in rows.items():
            outer, _, name = path.rpartition(".")
            entries = [entry.split("=") for entry in row.split()]
            if _is_enum(row):
                enum = (messages[outer] if outer else file).enum_type.add(name=name)
                for value, number in entries:
                    enum.value.add(name=value, number=int(number))
                continue
            messages[path] = (messages[outer].nested_type if outer else file.message_type).add(name=name)
            for field_name, declaration in entries:
                number, kind = declaration.split(":")
                label = "LABEL_REPEATED" if kind.startswith("*") else "LABEL_OPTIONAL"
                field = messages[path].field.add(name=field_name, number=int(number), label=label)
                self._set_type(field, kind.removeprefix("*"), file, rows)
        return file

    def _set_type(self, field: Any, kind: str, file: FileDescriptorProto, rows: Mapping[str, str]) -> None:
        if kind in SCALARS:
            field.type = SCALARS[kind]
        elif kind in rows:
            field.type = SCALARS["enum" if _is_enum(rows[kind]) else "message"]
            field.type_name = f".{file.package}.{kind}"
        else:
            home = self.pool.FindFileContainingSymbol(kind).name
            if home not in file.dependency:
                file.dependency.append(home)
            field.type_name = f".{kind}"  # the pool works out whether it is a message or an enum


def _is_enum(row: str) -> bool:
    return "=" in row and ":" not in row
