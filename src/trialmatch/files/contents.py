"""What a file holds, as text or as XML."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from trialmatch.files.streams import UnreadableFileError
from trialmatch.files.unpacking import walk

if TYPE_CHECKING:
    from lxml import etree


def to_text(data: bytes) -> str:
    """Text as people save it: UTF-8, UTF-16 or the Windows code page, with or without a byte-order mark."""
    from bs4.dammit import UnicodeDammit

    return (data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""


def read_text(path: Path | str) -> str:
    """The text of one file, which may be compressed."""
    if Path(path).is_dir():
        raise UnreadableFileError(f"{path}: a folder, where a text file is needed")
    return "\n".join(to_text(file.read()) for file in walk(path))


def parse_xml(data: bytes, name: str) -> etree._Element:
    """The root element, without comments. Nothing is fetched, and entities and deep nesting are refused."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as problem:
        raise UnreadableFileError(f"{name}: not readable as XML: {' '.join(problem.msg.split())}") from problem
    declarations = cast(Any, root.getroottree().docinfo).internalDTD
    if declarations is not None and declarations.entities():
        raise UnreadableFileError(f"{name}: XML that declares entities is not read")
    return root
