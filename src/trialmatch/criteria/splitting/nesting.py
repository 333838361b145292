"""Finds which items belong to which, from indentation, numbering and, where those were lost, wording."""

from collections.abc import Sequence

from trialmatch.criteria.splitting.lines import Line
from trialmatch.criteria.splitting.rules import layout_rules
from trialmatch.text.senses import pattern_for

MAX_DEPTH = 12
_MOST_MEMBERS = 40


def nest(lines: Sequence[Line]) -> list[Line]:
    """Arrange the lines of a block by their indentation and their markers."""
    numbered = {(line.style, line.number): place for place, line in enumerate(lines)}
    roots: list[Line] = []
    path: list[Line] = []
    for place, line in enumerate(lines):
        resumed = [numbered.get((above.style, above.number + 1), 0) > place for above in path]
        del path[_depth(line, path, resumed) :]
        (path[-1].children if path else roots).append(line)
        path.append(line)
    return roots


def _depth(line: Line, path: list[Line], resumed: list[bool]) -> int:
    """How many of the open items above the line are its ancestors. `resumed`: whose numbering goes on later."""
    for depth, above in reversed(list(enumerate(path))):
        counts_on = line.number > 1 and line.style == above.style and line.number == above.number + 1
        if counts_on and (line.indent >= above.indent - 1 or all(item.style != line.style for item in path[:depth])):
            return depth
    depth = len(path)
    while depth and path[depth - 1].indent >= line.indent + 2:
        depth -= 1
    if not depth:
        return 0
    above = path[depth - 1]
    if line.indent >= above.indent + 2 and above.style:
        strays = line.number > 2 and line.style[0] == "1" and not above.children and not introduces(above)
        return 0 if strays else min(depth, MAX_DEPTH)
    for level in reversed(range(depth)):
        if path[level].indent <= line.indent - 2:
            break
        if path[level].style == line.style and not (line.number == 1 and level == depth - 1 and introduces(above)):
            return level
    if not line.style:
        opened = (level for level in range(depth) if path[level].indent > line.indent - 2)
        return next(opened, min(depth, MAX_DEPTH))
    numbered_under = above.number > 0 and (line.number == 1 or resumed[depth - 1])
    return min(depth, MAX_DEPTH) if introduces(above) or numbered_under else depth - 1


def introduces(line: Line) -> bool:
    """Whether the line's last words call for a list."""
    if line.text.endswith((":", "：", ":-")) or layout_rules().subjects.fullmatch(line.text[:30].lower()):
        return True
    last = line.text[-160:].lower().rstrip(".;, ").rpartition(". ")[2]
    cue = layout_rules().announces.search(last)
    return cue is not None and ":" not in last[cue.end() :] and last.count(",", cue.end()) < 2


def restore_lists(lines: list[Line], depth: int = 0) -> list[Line]:
    """Give each introduction that has no members the items after it that read as its members."""
    restored: list[Line] = []
    place = 0
    while place < len(lines):
        line = lines[place]
        place += 1
        if (
            depth < MAX_DEPTH
            and all(pattern_for("remark").match(child.text) for child in line.children)
            and introduces(line)
        ):
            count = _count_members(line, lines[place : place + _MOST_MEMBERS])
            line.children += lines[place : place + count]
            place += count
        elif (
            restored
            and not line.style
            and pattern_for("remark").match(line.text)
            and not pattern_for("opens_with_or").match(line.text)
        ):
            restored[-1].children += restore_lists([line], depth + 1)
            continue
        if line.children:
            line.children = restore_lists(line.children, depth + 1)
        restored.append(line)
    return restored


def _count_members(intro: Line, following: list[Line]) -> int:
    """How many of the items after an introduction are its members. In doubt an item is one."""
    if not following:
        return 0
    rules = layout_rules()
    about, first = intro.text.lower(), following[0]
    choice = bool(rules.alternatives.search(about) or rules.exceptions.search(about))
    first_matters = _matters(first.text[:60].lower())
    mixed = bool(rules.mixed.search(about) or first_matters - _matters(about))
    if not choice and not intro.text.endswith(":") and (mixed or _opening(first.text, choice=True)):
        return 0
    laboratory = bool(rules.laboratory.search(about) and pattern_for("quantity").search(first.text))
    matters = _matters(about) | _matters(first.text.lower())
    openings = {None, _opening(first.text, choice=choice)}
    for count, line in enumerate(following[1:], 1):
        opening = _opening(line.text, choice=choice)
        if _joins_next(following[count - 1]) or pattern_for("remark").match(line.text) or (choice and count == 1):
            openings.add(opening)
        elif (
            opening not in openings
            or (not mixed and _matters(line.text[:100].lower()) - matters)
            or (laboratory and not line.children and not pattern_for("quantity").search(line.text))
            or (not laboratory and _looks_apart(line, following[:count], intro))
        ):
            return count
    return len(following)


def _looks_apart(line: Line, members: list[Line], intro: Line) -> bool:
    """Whether punctuation, capitals or markers say that the list ended before the line."""
    first, (*_, last_but_one, last) = members[0], (Line(" ", 0), *members)
    closed = _joins_next(last_but_one) or (last.text[-1] == "." and last_but_one.text[-1] in ",;")
    return bool(
        (closed and not _joins_next(line))
        or (line.text.endswith(":") and not first.text.endswith(":"))
        or (first.text[:3].islower() and line.text[:2].istitle() and line.text[1:3].islower() and len(members) > 1)
        or (line.style == intro.style != first.style)
    )


def _joins_next(line: Line) -> bool:
    return any(pattern_for(ending).search(line.text[-8:]) for ending in ("closes_with_or", "closes_with_and"))


def _opening(text: str, *, choice: bool) -> int | None:
    """Which way of opening a criterion the text has. It takes a whole sentence to end a list of alternatives."""
    rules, lower = layout_rules(), text[:80].lower()
    if found := rules.sentence_openings.match(lower):
        return found.lastindex
    found = None if choice else rules.phrase_openings.match(lower)
    return -(found.lastindex or 0) if found else None


def _matters(lower: str) -> set[int | None]:
    return {found.lastindex for found in layout_rules().standalone.finditer(lower)}


def group_alternatives(lines: list[Line]) -> list[Line]:
    """Put items that are joined by "or" under one item without text, so that none of them is required alone."""
    runs: list[list[Line]] = []
    for line in lines:
        if runs and (pattern_for("opens_with_or").match(line.text) or _ends_in_or(runs[-1][-1])):
            runs[-1].append(line)
        else:
            runs.append([line])
    return [run[0] if len(run) == 1 else Line("", run[0].indent, children=_absorb_joints(run)) for run in runs]


def _ends_in_or(line: Line) -> bool:
    return (
        _ends_in_or(line.children[-1]) if line.children else bool(pattern_for("closes_with_or").search(line.text[-6:]))
    )


def _absorb_joints(run: list[Line]) -> list[Line]:
    """An "OR" on a line of its own is no alternative: it opens the next one."""
    members: list[Line] = []
    for line in run:
        if (
            members
            and len(members[-1].text) < 7
            and not members[-1].children
            and pattern_for("opens_with_or").match(members[-1].text)
        ):
            line.text = f"{members.pop().text} {line.text}"
        members.append(line)
    return members
