"""Files, folders, archives and compression as named streams."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import IO, Any, cast

from trialmatch.files.streams import MEGABYTE, NamedStream, UnreadableFileError, reading

MAX_EXPANSION = 400  # real records pack up to about 60 to 1
FREE_EXPANSION_BYTES = 64 * MEGABYTE
MAX_LAYERS = 4  # .tar.gz is two

_STEP_BYTES = 1 << 16  # small, since packed bytes that are read ahead raise the allowance
_COMPRESSORS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\x00": "lzma", b"BZh": "bz2"}
_ZIPPED_DOCUMENTS = {".xlsx", ".xlsm", ".ods", ".docx"}


def walk(path: Path | str) -> Iterator[NamedStream]:
    """Every file at or under a path, unpacked, in a stable order."""
    for file in list_files(path):
        yield from unpack(file)


def list_files(path: Path | str) -> list[Path]:
    """The file itself, or the files under a folder without the hidden ones. Archives stay shut."""
    path = path if isinstance(path, Path) else Path(path)
    with reading(str(path)):
        if path.is_file():
            return [path]
        if not path.exists():
            raise UnreadableFileError(f"{path}: no such file or folder")
        if not path.is_dir():
            return [path]  # a pipe
        return list(_files_under(path, set()))


def unpack(file: Path) -> Iterator[NamedStream]:
    """A plain or compressed file as one stream; an archive as one for each member."""
    with reading(str(file)), file.open("rb") as stream:
        yield from _layers(NamedStream(str(file), stream), _Meter(str(file)), 0)


def unpack_bytes(data: bytes, name: str) -> Iterator[NamedStream]:
    """As `unpack`, for an upload or a download."""
    with reading(name):
        yield from _layers(NamedStream(name, _in_memory(data)), _Meter(name), 0)


def _files_under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """`Path.rglob` passes in silence over linked folders, folders that may not be read, and broken links."""
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    with reading(str(folder)), os.scandir(folder) as listing:
        entries = sorted((entry for entry in listing if not _is_hidden(entry.name)), key=lambda entry: entry.name)
    for entry in entries:
        if entry.is_dir():
            yield from _files_under(folder / entry.name, seen)
        elif entry.is_file() or entry.is_symlink():
            yield folder / entry.name


def _layers(file: NamedStream, meter: _Meter, depth: int) -> Iterator[NamedStream]:
    head = file.stream.peek(512)[:512]
    compressor = next((module for magic, module in _COMPRESSORS.items() if head.startswith(magic)), None)
    is_zip = head.startswith((b"PK\x03\x04", b"PK\x05\x06")) and file.suffix not in _ZIPPED_DOCUMENTS
    if not (compressor or is_zip or head[257:263] in (b"ustar\x00", b"ustar ")):
        yield file
        return
    if depth == MAX_LAYERS:
        raise UnreadableFileError(f"{file.name}: archives are nested more than {MAX_LAYERS} deep")
    packed = file.stream if depth else io.BufferedReader(_Metered(file.stream, file.name, meter, is_packed=True))
    if compressor:
        members = iter([(file.name, import_module(compressor).open(packed))])
    elif is_zip:
        members = _zip_members(file.name, _in_memory(file.read()) if depth else packed)
    else:
        members = _tar_members(file.name, packed)
    for name, member in members:
        with io.BufferedReader(_Metered(member, name, meter, is_packed=False), _STEP_BYTES) as stream:
            yield from _layers(NamedStream(name, stream), meter, depth + 1)


def _zip_members(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    import zipfile

    with zipfile.ZipFile(stream) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.is_dir() and not _is_hidden(member.filename):
                if member.flag_bits & 1:
                    raise UnreadableFileError(f"{name}: protected by a password; unpack it first")
                yield f"{name}/{member.filename}", archive.open(member)


def _tar_members(name: str, stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    import tarfile

    with tarfile.open(fileobj=stream, mode="r|", bufsize=_STEP_BYTES) as archive:
        for member in archive:
            if member.isfile() and not _is_hidden(member.name):
                yield f"{name}/{member.name}", cast(IO[bytes], archive.extractfile(member))


def _is_hidden(path: str) -> bool:
    """Includes what Finder adds to archives and the lock files of open Office documents."""
    return any(part.startswith((".", "__MACOSX", "~$")) and part not in (".", "..") for part in path.split("/"))


def _in_memory(data: bytes) -> io.BufferedReader:
    return io.BufferedReader(cast(io.RawIOBase, io.BytesIO(data)))


@dataclass
class _Meter:
    name: str
    packed: int = 0
    unpacked: int = 0


class _Metered(io.RawIOBase):
    """Counts bytes as they pass, since the sizes that an archive states may be false."""

    def __init__(self, inner: IO[bytes], name: str, meter: _Meter, *, is_packed: bool) -> None:
        self._inner, self._name, self._meter, self._is_packed = inner, name, meter, is_packed

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._is_packed

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._inner.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with reading(self._name):
            data = self._inner.read(min(len(buffer), _STEP_BYTES))
        meter = self._meter
        if self._is_packed:
            meter.packed += len(data)
        else:
            meter.unpacked += len(data)
        if meter.unpacked > FREE_EXPANSION_BYTES + MAX_EXPANSION * meter.packed:
            raise UnreadableFileError(
                f"{meter.name}: unpacks to over {MAX_EXPANSION} times its size, which is the limit"
            )
        buffer[: len(data)] = data
        return len(data)
