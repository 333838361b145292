"""Splits a trial's criteria text into blocks of nested items. No word is dropped."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from trialmatch.criteria.splitting.headings import Heading, Section, names_a_group, read_heading
from trialmatch.criteria.splitting.lines import Line, read_lines, read_marker
from trialmatch.criteria.splitting.nesting import group_alternatives, introduces, nest, restore_lists
from trialmatch.criteria.splitting.outline import Block, Item
from trialmatch.criteria.splitting.rules import layout_rules
from trialmatch.criteria.splitting.runs import part_runs
from trialmatch.text.senses import mentions, pattern_for

_RANK = {"title": 0, "nci": 0, "group": 1, "other": 1, "topic": 2, "lead-in": 3}
_LOOK_AHEAD = 40


@dataclass
class _Outline:
    """The blocks so far, and the headings that govern the next line."""

    nci_layout: bool
    blocks: list[Block] = field(default_factory=list)
    headings: list[tuple[Heading, str]] = field(default_factory=list)  # in force, outermost first
    unused: list[str] = field(default_factory=list)  # met since the last block
    lines: list[Line] = field(default_factory=list)
    outside: list[tuple[Heading, str]] = field(default_factory=list)  # to go back to when `brief` ends
    brief: Line | None = None  # a heading that governs only the list beneath it

    @property
    def section(self) -> Section:
        return next((heading.section for heading, _ in reversed(self.headings) if heading.section), "inclusion")

    def open(self, heading: Heading, line: Line, *, brief: bool) -> None:
        self.close()
        if heading.kind == "nci":
            heading = Heading("nci", "inclusion") if self.nci_layout else Heading("topic")
        if brief or _RANK[heading.kind] < 2:
            self.brief, self.outside = line if brief else None, self.headings
        self.headings = [*self._outliving(heading, line.text), (heading, line.text)]
        self.unused.append(line.text)

    def leave_brief_heading(self, line: Line) -> None:
        if self.brief is None or not self.lines:
            return
        first = self.lines[0]
        if self.brief.style:
            ended = line.indent < self.brief.indent + 2
        else:
            ended = line.indent < first.indent + 2 and line.style != first.style
        if ended:
            self.close()
            self.headings, self.brief = self.outside, None

    def close(self, *, last: bool = False) -> None:
        if self.lines or (last and self.unused):
            inherited = [text for _, text in self.headings if text not in self.unused]
            items = _arrange(self.lines, self.section)
            self.blocks.append(Block(self.section, "\n".join(inherited + self.unused), items))
            self.lines, self.unused = [], []

    def _outliving(self, heading: Heading, text: str) -> list[tuple[Heading, str]]:
        ranks = [_RANK[above.kind] for above, _ in self.headings]
        if heading.kind == "title" and not names_a_group(text):
            # A cohort that is named above its own inclusion heading also owns the exclusion heading that follows.
            if self.unused and ranks[-1:] == [1]:
                return self.headings[-1:]
            return self.headings[:1] if ranks[:2] == [1, 0] and heading.section != self.section else []
        rank = _RANK[heading.kind]
        return [above for above in self.headings if _RANK[above[0].kind] < rank]


def split_criteria(text: str) -> tuple[Block, ...]:
    """Text under no heading counts as inclusion. An item without text holds alternatives that "or" joins."""
    lines = [part for line in read_lines(text) for part in part_runs(line)]
    _outdent_introductions(lines)
    outline = _Outline(nci_layout=bool(lines and layout_rules().nci.match(lines[0].text.lower())))
    for place, line in enumerate(lines):
        outline.leave_brief_heading(line)
        _place(line, lines[place + 1 : place + _LOOK_AHEAD], outline)
    outline.close(last=True)
    return tuple(outline.blocks)


def _outdent_introductions(lines: list[Line]) -> None:
    """The registry indents a paragraph under the item above it, even when it introduces the list below."""
    for line, following in pairwise(lines):
        misplaced = not line.style and following.style and following.indent <= line.indent - 2 and following.number < 2
        if misplaced and (line.text.endswith(":") or read_heading(line.text, "inclusion")):
            line.indent = following.indent


def _place(line: Line, ahead: list[Line], outline: _Outline) -> None:
    """Take the line as a heading, as an item, or as a heading and the item that follows it on the same line."""
    heading = read_heading(line.text, outline.section)
    if heading and _stands_as_heading(heading, line, ahead, outline):
        outline.open(heading, line, brief=_is_brief(heading, line, ahead, outline))
        if heading.choice:
            outline.lines.append(Line(line.text, line.indent))
        return
    found = pattern_for("label").match(line.text)
    heading = read_heading(found[0].rstrip(" :") + ":", outline.section) if found else None
    if not (found and heading):
        outline.lines.append(line)
        return
    label, item = replace(line, text=found[0].strip()), read_marker(line.text[found.end() :].strip(), line.indent)
    if heading.kind in ("title", "nci") and _stands_as_heading(heading, line, ahead, outline):
        rest = read_heading(item.text, outline.section) if ahead else None
        if not item.text or (rest and rest.kind != "topic"):  # "Inclusion criteria: Cohort B"
            outline.open(heading, line, brief=False)
            return
        # A prefix on every item, as in "STEP 1 ELIGIBILITY: ...", is also put on those under the exclusion heading.
        neutral = heading.section == "inclusion" and line.style and not mentions(label.text, "inclusion")
        outline.open(replace(heading, section=outline.section) if neutral else heading, label, brief=False)
        line = item if item.style else replace(line, text=item.text)
    elif heading.kind == "other" and line.style and label.text.isupper() and not _nested(line, outline):
        outline.open(heading, label, brief=True)  # "DONOR: aged 18 or over"
    outline.lines.append(line)


def _nested(line: Line, outline: _Outline) -> bool:
    return bool(outline.lines and outline.lines[0].style) and line.indent >= outline.lines[0].indent + 2


def _is_brief(heading: Heading, line: Line, ahead: list[Line], outline: _Outline) -> bool:
    if heading.kind in ("title", "nci"):
        return False
    if line.style:
        return ahead[0].indent >= line.indent + 2
    return heading.section not in (None, outline.section) and any(
        above.kind in ("title", "nci") for above, _ in outline.headings
    )


def _stands_as_heading(heading: Heading, line: Line, ahead: list[Line], outline: _Outline) -> bool:
    """Whether a line that is worded like a heading is also placed like one."""
    nested = _nested(line, outline)
    if heading.kind in ("title", "nci"):
        if not (nested and line.style):
            return True
        resumed = next((later for later in ahead if later.indent <= line.indent - 2), None)
        return resumed is None or read_heading(resumed.text.partition(":")[0] + ":", outline.section) is not None
    if not ahead or nested:
        return False
    following = ahead[0]
    if outline.lines and introduces(outline.lines[-1]) and heading.kind != "group":
        return False
    stressed = line.text.endswith(":") or line.text.isupper() or _is_title(following)
    indented = following.indent >= line.indent + 2
    if heading.kind != "lead-in":
        return (stressed and heading.kind != "topic") if line.style else (stressed or bool(following.style))
    switches = heading.section not in (None, outline.section)
    if line.style:
        return (not outline.lines or mentions(line.text, "criteria")) if indented else not (outline.lines or switches)
    # Among plain paragraphs, nothing would show where "Patients must not have:" stops applying.
    return not switches or bool(following.style) or indented or not any(map(_is_title, ahead))


def _is_title(line: Line) -> bool:
    heading = read_heading(line.text, "inclusion")
    return heading is not None and heading.kind == "title"


def _arrange(lines: list[Line], section: Section) -> tuple[Item, ...]:
    roots = restore_lists(nest(lines))
    return tuple(map(_freeze, group_alternatives(roots) if section == "inclusion" else roots))


def _freeze(line: Line) -> Item:
    if len(line.children) == 1 and layout_rules().subjects.fullmatch(line.text.lower().rstrip(":")):
        value = _freeze(line.children[0])
        return Item(f"{line.text.rstrip(':')}: {value.text}", value.children)
    return Item(line.text, tuple(map(_freeze, line.children)))
