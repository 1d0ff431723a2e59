"""XML from users, parsed without fetching or expanding anything."""

from pathlib import Path
from typing import Any

from lxml import etree

from leade_ray.errors import InputError


def parse_xml(data: bytes, path: Path, root_tag: str) -> Any:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, remove_blank_text=True, remove_comments=True,
        remove_pis=True,
    )  # fmt: skip
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: not well-formed XML: {' '.join(error.msg.split())}") from None
    # libxml2 expands internal entities in attributes whatever it is told, so such a file is not read at all.
    dtd: Any = root.getroottree().docinfo.internalDTD
    if dtd is not None and dtd.entities():
        raise InputError(f"{path}: the DOCTYPE declares XML entities, which are not expanded; remove them")
    if root.tag.startswith("{"):
        for element in root.iter(etree.Element):
            element.tag = element.tag.rpartition("}")[2]
    if root.tag != root_tag:
        raise InputError(f"{path}: the root element is <{root.tag}>, not <{root_tag}>")
    return root
