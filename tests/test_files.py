import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from trialmatch.files import UnreadableFileError, parse_xml, streams, to_text, unpack_bytes, unpacking, walk


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(name, data):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def contents(data, name):
    return [(file.name, file.suffix, file.read()) for file in unpack_bytes(data, name)]


@pytest.mark.parametrize(
    ("name", "data", "inner"),
    [
        ("a.JSON", b"{}", "a.JSON"),
        ("a.json.gz", gzip.compress(b"{}"), "a.json.gz"),
        ("a.json.xz", lzma.compress(b"{}"), "a.json.xz"),
        ("a.json.bz2", bz2.compress(b"{}"), "a.json.bz2"),
        ("a.zip", zipped({"b/c.json": b"{}", "__MACOSX/b/._c.json": b"x", ".DS_Store": b"x"}), "a.zip/b/c.json"),
        ("a.tgz", gzip.compress(tarred("./c.json", b"{}")), "a.tgz/./c.json"),
        ("a.zip", zipped({"b.zip": zipped({"c.json.gz": gzip.compress(b"{}")})}), "a.zip/b.zip/c.json.gz"),
    ],
)
def test_unpacks(name, data, inner):
    assert contents(data, name) == [(inner, ".json", b"{}")]


def test_walks_folders_in_order_without_hidden_files(tmp_path):
    for name in ("b/two.txt", "a one.txt", ".git/config", "~$book.xlsx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert [file.read() for file in walk(tmp_path)] == [b"a one.txt", b"b/two.txt"]


def test_linked_folders_are_read_once_and_a_broken_link_is_named(tmp_path):
    for folder in ("export", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "elsewhere/a").write_text("a")
    (tmp_path / "export/more").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "export/loop").symlink_to(tmp_path / "export")
    assert [file.read() for file in walk(tmp_path / "export")] == [b"a"]
    (tmp_path / "export/gone").symlink_to(tmp_path / "nowhere")
    with pytest.raises(UnreadableFileError, match="gone: cannot be read"):
        list(walk(tmp_path / "export"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(b"x" * 999)[:-9], "cut short"),
        (zipped({"a": b"x"})[:-9], "damaged"),
        (zipped({"a": b"x"})[:20] + zipped({"a": b"x"})[30:], "damaged"),
        (lzma.compress(b"x" * 999)[:30], "cut short"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"x"))))), "nested more than"),
        (zipped({"a": bytes(8 << 20)}), "times its size"),
        (zipped({str(number): bytes(1 << 19) for number in range(20)}), "times its size"),
        (b"x" * (17 << 20), "larger than the limit"),
    ],
    ids=range(8),
)
def test_refuses(data, cause, monkeypatch):
    monkeypatch.setattr(unpacking, "FREE_EXPANSION_BYTES", 1 << 20)
    monkeypatch.setattr(streams, "MAX_DOCUMENT_BYTES", 16 << 20)
    with pytest.raises(UnreadableFileError, match=f"^upload.*{cause}"):
        contents(data, "upload")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_in_any_usual_encoding(encoding):
    assert to_text("Sjögren, 5 µg – “low”".encode(encoding)) == "Sjögren, 5 µg – “low”"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_json_blocks_are_whole_lines_of_utf8(encoding):
    text = '{"name": "Zoë"}\n' * 50
    for file in unpack_bytes(text.encode(encoding), "a.ndjson"):
        blocks = list(file.json_blocks(40))
    assert b"".join(blocks) == text.encode()
    assert len(blocks) > 1
    assert all(block.endswith(b"\n") for block in blocks)


@pytest.mark.parametrize(
    "xml", [b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', b"<a>" * 1000 + b"</a>" * 1000, b"<a>", b""], ids=range(4)
)
def test_refuses_xml(xml):
    with pytest.raises(UnreadableFileError, match=r"^a\.xml: "):
        parse_xml(xml, "a.xml")
