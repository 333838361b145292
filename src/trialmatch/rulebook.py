"""Finds and validates the files of `rules/` and `data/`, with a site's own rules laid over the built-in ones."""

import csv
import hashlib
import io
import os
import re
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import rtoml

from trialmatch.errors import TrialmatchError
from trialmatch.files import list_files, read_text

SITE_RULES_VARIABLE = "TRIALMATCH_RULES"

Shape = TypeVar("Shape")


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Base of everything read from a rules file, so that a misspelt key is an error."""


def data_path(name: str) -> Path:
    return Path(str(files("trialmatch.data"))) / name


def load_rules(name: str, shape: type[Shape]) -> Shape:
    """Read a TOML file. A site's tables merge with the built-in ones, its lists extend them, its values win."""
    merged: dict[str, Any] = {}
    for path, text in _layers(name):
        try:
            merged = _merge(merged, rtoml.loads(text))
            rules = msgspec.convert(merged, shape)
        except (ValueError, msgspec.ValidationError) as problem:
            raise TrialmatchError(f"{path}: {' '.join(str(problem).split())}") from problem
    return rules


def load_table(name: str, shape: type[Shape]) -> list[Shape]:
    """Read a tab-separated file with a header. A site's rows come last; empty cells take their defaults."""
    rows = []
    for path, text in _layers(name):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter="\t")
        try:
            filled = ([cell.strip() for cell in row] for row in reader if _is_filled(row))
            header = _header(next(filled, []), shape)
            for row in filled:
                cells = {column or "a cell without a header": cell for column, cell in zip_longest(header, row) if cell}
                rows.append(msgspec.convert(cells, shape, strict=False))
        except (ValueError, csv.Error, msgspec.ValidationError) as problem:
            raise TrialmatchError(f"{path}, line {reader.line_num}: {problem}") from problem
    return rows


def compiled(pattern: str, name: str, flags: re.RegexFlag = re.IGNORECASE) -> re.Pattern[str]:
    """A regular expression that was put together from the rules file `name`."""
    try:
        return re.compile(pattern, flags)
    except re.error as problem:
        raise TrialmatchError(f"{name} in the site rules: {problem.msg} in a pattern") from problem


def rules_fingerprint() -> str:
    """Changes whenever a built-in or site rule does."""
    digest = hashlib.sha256()
    for folder in _folders():
        for path in sorted([*folder.rglob("*.toml"), *folder.rglob("*.tsv")]):
            digest.update(path.relative_to(folder).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def _is_filled(row: list[str]) -> bool:
    words = "".join(row).strip()
    return bool(words) and not words.startswith("# ")


def _header(cells: list[str], shape: Any) -> list[str]:
    known = shape.__struct_encode_fields__
    if unknown := [cell for cell in cells if cell and cell.lower() not in known]:
        raise ValueError(f'"{unknown[0][:40]}" is no column; the columns are {", ".join(known)}, with tabs between')
    return [cell.lower() for cell in cells]


def _folders() -> list[Path]:
    built_in = Path(str(files("trialmatch.rules")))
    site = os.environ.get(SITE_RULES_VARIABLE)
    if not site:
        return [built_in]
    if not Path(site).is_dir():
        raise TrialmatchError(f"{site}: the site rules folder does not exist")
    _check_names(Path(site), built_in)
    return [built_in, Path(site)]


@cache
def _check_names(site: Path, built_in: Path) -> None:
    """A file that is misspelt, or that Notepad or Excel gave another ending, would be passed over in silence."""
    names = [path.relative_to(built_in).as_posix() for path in built_in.rglob("*.t*")]
    for path in list_files(site):
        name = path.relative_to(site).as_posix()
        meant = next((each for each in names if each.split(".")[0] == name.lower().split(".")[0]), None)
        if meant and path.suffix.lower() in (".txt", ".csv", ".xlsx") and not (site / meant).exists():
            raise TrialmatchError(f"{path}: not read under this name; save it as plain text named {meant}")
        if path.suffix.lower() in (".toml", ".tsv") and name not in names:
            raise TrialmatchError(f"{path}: no built-in rules file has this name, so it would not be read")


def _layers(name: str) -> list[tuple[Path, str]]:
    built_in, *site = (folder / name for folder in _folders())
    own = [(path, read_text(path)) for path in site if path.exists()]
    return [(built_in, built_in.read_text(encoding="utf-8")), *own]


def _merge(base: Any, overlay: Any) -> Any:
    if isinstance(base, dict) and isinstance(overlay, dict):
        return base | {key: _merge(base.get(key), value) for key, value in overlay.items()}
    if isinstance(base, list) and isinstance(overlay, list):
        return base + overlay
    return overlay
