"""Reads the labelled corpora as lines with spans."""

import lzma
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import msgspec

from trialmatch.criteria.splitting.lines import read_marker
from trialmatch.text.tagger import Found

_LINE = re.compile(r"\S[^\n]*")


@dataclass(frozen=True)
class Example:
    text: str
    spans: tuple[Found, ...]


class _Entity(msgspec.Struct):
    type: str
    spans: list[tuple[int, int]]


class _Document(msgspec.Struct):
    text: str
    entities: list[_Entity]


def read_corpus(folder: Path, splits: Iterable[str]) -> list[Example]:
    """Every line, without its bullet. An entity in several pieces becomes one span from the first to the last."""
    examples: list[Example] = []
    for split in splits:
        with lzma.open(folder / f"{split}.jsonl.xz") as file:
            for document in msgspec.json.Decoder(_Document).decode_lines(file.read()):
                examples += _lines(document)
    return examples


def _lines(document: _Document) -> Iterator[Example]:
    hulls = [(entity.type, min(entity.spans)[0], max(entity.spans)[1]) for entity in document.entities]
    for line in _LINE.finditer(document.text):
        inside = [
            (label, start, min(end, line.end())) for label, start, end in hulls if line.start() <= start < line.end()
        ]
        # A number that was labelled is no bullet.
        first = min([line.end() - len(read_marker(line[0], 0).text.lstrip()), *(start for _, start, _ in inside)])
        if first < line.end():
            spans = tuple((label, start - first, end - first) for label, start, end in inside)
            yield Example(document.text[first : line.end()], spans)


def relabel(example: Example, labels: Mapping[str, str]) -> Example:
    """Keep the given types under new names. Of spans that overlap, the longest stays."""
    spans = [(labels[label], start, end) for label, start, end in example.spans if label in labels]
    return Example(example.text, without_overlaps(sorted(spans, key=lambda span: span[1] - span[2])))


def without_overlaps(by_priority: Iterable[Found]) -> tuple[Found, ...]:
    kept: list[Found] = []
    for span in by_priority:
        if not any(overlap(span, other) for other in kept):
            kept.append(span)
    return tuple(sorted(kept, key=lambda span: span[1]))


def overlap(one: Found, other: Found) -> bool:
    return one[1] < other[2] and other[1] < one[2]


def only(spans: Iterable[Found], labels: Collection[str]) -> list[Found]:
    return [span for span in spans if span[0] in labels]
