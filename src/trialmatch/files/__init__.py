"""The files that users bring: folders and archives to streams, and their bytes to text, JSON or XML."""

from trialmatch.files.contents import parse_xml, read_text, to_text
from trialmatch.files.streams import MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, MEGABYTE, NamedStream, UnreadableFileError
from trialmatch.files.unpacking import list_files, unpack, unpack_bytes, walk

__all__ = [
    "MAX_DOCUMENT_BYTES",
    "MAX_LINE_BYTES",
    "MEGABYTE",
    "NamedStream",
    "UnreadableFileError",
    "list_files",
    "parse_xml",
    "read_text",
    "to_text",
    "unpack",
    "unpack_bytes",
    "walk",
]
