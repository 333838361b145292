"""Turns registry text into logical lines: unescaped, unwrapped, and parted from their bullets."""

import html
import re
from dataclasses import dataclass, field

from trialmatch.text.senses import pattern_for

BULLETS = "•●○◦▪■□◆♦‣⁃·∙・･➢➤►▶✓✔§\uf0b7\uf0a7\uf0d8"
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_ENTITY = re.compile(r"&(?:amp;){0,4}(#?\w{1,10});")
_NOT_HTML = {"gte": "≥", "lte": "≤"}
_EMPHASIS = re.compile(r"\*\*(\w[^*\n]{0,200})\*\*|^#{1,6} ", re.MULTILINE)
_MARKER = re.compile(
    rf"""(?: (?P<bullet> [{BULLETS}] | [*+°–—](?=\ |$) | -{{1,3}}(?=\ |$) | [*°-](?=[^\W\d]) | o(?=\ [A-Z]) )
          | (?P<outline> \d\d?(?:\.\d\d?){{1,4}} ) (?: [.)](?=\ \w) | (?=\ [A-Z][a-z]) )
          | (?P<open>[(\[]?) (?P<ordinal> \d\d?[a-z]? | [ivx]{{2,5}} | [IVX]{{2,4}} | [a-z] | [A-Z](?!\.\ ?[a-z]) )
            (?: (?P<close>\.?[)\]]|[、）]) (?=.) | \.(?=\ .|[A-Z][a-zA-Z]|(?<=\d\.)[^\W\d])
              | (?<=\d)-(?=\ ?[A-Z][a-z]) )
        )\ ?""",
    re.VERBOSE,
)
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii", "xiv", "xv", "xvi", "xvii")
_LEGACY_WIDTH = 99


@dataclass
class Line:
    """A paragraph or list item, while its place in the outline is being worked out."""

    text: str
    indent: int
    style: str = ""  # the kind of marker, as its first would be written: "*", "1.", "(a)"; empty for a paragraph
    number: int = 0  # its place in a numbered list
    children: list["Line"] = field(default_factory=list)


def read_lines(text: str) -> list[Line]:
    rows = _unescape(text).expandtabs(4).splitlines()
    wrapped = all(len(row.rstrip()) <= _LEGACY_WIDTH + 1 and (row[:2].isspace() or not row) for row in rows[1:])
    lines: list[Line] = []
    pieces: list[list[str]] = []
    above = ""
    for row in rows:
        if words := row.split():
            whole = " ".join(words)
            line = read_marker(whole, len(row) - len(row.lstrip()), lines[-1] if lines else None)
            filled = wrapped and len(above) + len(words[0]) >= _LEGACY_WIDTH - 1
            if lines and _continues(lines[-1], pieces[-1][-1], line, adjacent=bool(above), filled=filled):
                pieces[-1].append(whole)
            else:
                lines.append(line)
                pieces.append([line.text])
        above = row.rstrip()
    for line, parts in zip(lines, pieces, strict=True):
        line.text = " ".join(parts).lstrip()
    return [line for line in lines if line.text]


def read_marker(text: str, indent: int, previous: Line | None = None) -> Line:
    """Take the bullet or number off a line. Of "* (1) Adults", the number says more about its place."""
    line = Line(text, indent)
    while line.number == 0 and len(text) - len(line.text) < 6 and (marker := _MARKER.match(line.text)):
        line.text = line.text[marker.end() :]
        if marker["bullet"]:
            line.style = marker["bullet"]
        elif outline := marker["outline"]:
            line.style, line.number = "1" + ".1" * outline.count("."), int(outline.rpartition(".")[2])
        else:
            first, line.number = _read_ordinal(marker["ordinal"], previous)
            line.style = marker["open"] + first + (")" if marker["close"] else ".")
    return line


def _read_ordinal(ordinal: str, previous: Line | None) -> tuple[str, int]:
    if ordinal[0].isdigit():
        return ("1", int(ordinal)) if ordinal.isdigit() else ("1a", ord(ordinal[-1]) - ord("a") + 1)
    lower = ordinal.lower()
    in_alphabet = ord(lower[0]) - ord("a") + 1
    follows_letter = previous is not None and "a" in previous.style.lower() and previous.number + 1 == in_alphabet
    first, number = ("i", _ROMAN.index(lower) + 1) if lower in _ROMAN and not follows_letter else ("a", in_alphabet)
    return (first if ordinal.islower() else first.upper()), number


def _unescape(text: str) -> str:
    text = _ESCAPE.sub(r"\1", text.replace("\ufeff", "").replace("\u200b", ""))
    text = _ENTITY.sub(lambda entity: _NOT_HTML.get(entity[1]) or html.unescape(f"&{entity[1]};"), text)
    return _EMPHASIS.sub(r"\1", text) if "**" in text or "# " in text else text


def _continues(item: Line, ending: str, line: Line, *, adjacent: bool, filled: bool) -> bool:
    """Whether a row carries on the item above it, whose last row is `ending`."""
    hangs = bool(item.style) and line.indent >= item.indent + 2
    if filled:
        return hangs or not line.style or (not item.style and line.indent == item.indent)
    if line.style:
        return False
    lower_case = line.text.split(" ", 1)[0].islower()
    is_unfinished = bool(pattern_for("unfinished").search(ending[-8:]))
    if not adjacent:
        return lower_case and is_unfinished
    if ending.endswith(":"):
        return False
    runs_on = lower_case and not ending.endswith((".", ";")) and (bool(item.style) or len(ending) > 50)
    return hangs or runs_on or ending.endswith(",") or is_unfinished
