"""What every report shares: its name, its style sheet, and templates in which text stays text."""

import re
from pathlib import Path

import jinja2

from leade_ray.analysis.report.packing import clipped, tail
from leade_ray.campaign.progress import counted
from leade_ray.errors import InputError
from leade_ray.storage.folder import Folder

PAGE = Path(__file__).with_name("page")


def page_path(store: Folder, out: Path | str | None) -> Path:
    out = Path(out or re.sub(r"[^\w.-]", "_", Path(store.root).resolve().name) + "-report.html")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: expected a name ending in .html")
    return out


def templates_in(folder: Path) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True,
        lstrip_blocks=True,
    )  # fmt: skip
    templates.filters |= {"clipped": clipped, "tail": tail, "counted": counted, "figure": "{:,}".format}
    templates.globals["style"] = (PAGE / "report.css").read_text(encoding="utf-8")
    return templates
