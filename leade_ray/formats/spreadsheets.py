"""Reads the cells of a workbook as text."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from leade_ray.errors import InputError
from leade_ray.formats.text import read_bytes

MAX_UNPACKED_BYTES = 200_000_000
MAX_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^>]{0,200}(?<!/)>')


def read_sheets(path: Path) -> dict[str, list[list[str]] | None]:
    """Each sheet's rows from the first, with merged cells repeated; None for a hidden sheet."""
    data = read_bytes(path)
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _refuse_oversized(archive, path)
                data = _with_errors_as_text(archive) or data
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets: dict[str, list[list[str]] | None] = dict.fromkeys(book.sheet_names)
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=path.suffix.lower() != ".ods")
                sheets[sheet.name] = _rows(cells)
        return sheets
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"{path}: not a readable workbook ({error}); save it again as .xlsx or .csv") from None


def _refuse_oversized(archive: zipfile.ZipFile, path: Path) -> None:
    """The reader allocates the whole rectangle around a sheet's filled cells, so one stray cell can exhaust memory."""
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1_000_000} MB")
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (cells := _FILLED_CELL.findall(archive.read(name))):
            letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
            width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))
            if width * int(cells[-1][1]) > MAX_CELLS:
                corner = (letters + cells[-1][1]).decode()
                raise InputError(f"{path}: a sheet reaches {corner}, past the limit of {MAX_CELLS:,} cells")


def _with_errors_as_text(archive: zipfile.ZipFile) -> bytes | None:
    """The reader gives a cell such as #DIV/0! as empty, which would silently leave its field free."""
    if not any(b' t="e"' in archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/")):
        return None
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as changed:
        for name in archive.namelist():
            content = archive.read(name)
            changed.writestr(name, content.replace(b' t="e"', b' t="str"') if name.endswith(".xml") else content)
    return copy.getvalue()


def _rows(sheet: CalamineSheet) -> list[list[str]]:
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top : bottom + 1]:
            if left < len(row):
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return rows


def _text(cell: Any) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
