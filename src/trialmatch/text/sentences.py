"""Sentence boundaries in criteria, case summaries and abstracts, found without loading spaCy."""

import re

_CANDIDATE = re.compile(r"[.!?][\"'”’)\]]{0,3}(?:\s+|(?<=[a-z)]{2}\.)(?=[A-Z][a-z]{2}))|\n[^\S\n]*\n\s*")
_NEVER_LAST = re.compile(
    r"(?<![\w/])(?:(?i:e\. ?g|i\. ?e|eg|ie|vs|v\.s|viz|cf|approx|incl|excl|esp|resp|figs?|refs?|suppl|et al)"
    r"|Drs?|Mrs?|Ms|Prof|St|U\.S)\Z"
)
_BEFORE_NUMBER = re.compile(r"(?<![\w/])(?i:nos?|nr|ca|max|min|vol|ver|v|vers|gr|sec|art|p|pp|ex|tab|wt)\Z")
_LIST_NUMBER = re.compile(r"(?:\A|[:;.]\s)\s*(?:\d\d?|[a-z]|[ivx]{2,4})\Z")
# "HbA1c", "eGFR" and "p53" may open a sentence; "coli" after "E." may not.
_OPENING = re.compile(r"[\"'“‘(\[*]{0,3}(?:[^\W_a-z]|[a-z]{1,2}[A-Z\d])")
_LONGEST_BRACKET = 300


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The offsets of each sentence, without the white space around it. A blank line always ends one."""
    sentences = []
    start = len(text) - len(text.lstrip())
    for candidate in _CANDIDATE.finditer(text, start):
        if candidate[0].count("\n") > 1 or _ends_sentence(text, start, candidate.start(), candidate.end()):
            sentences.append((start, start + len(text[start : candidate.end()].rstrip())))
            start = candidate.end()
    if rest := text[start:].rstrip():
        sentences.append((start, start + len(rest)))
    return sentences


def _ends_sentence(text: str, start: int, stop: int, following: int) -> bool:
    if not _OPENING.match(text, following):
        return False
    tail = text[max(start, stop - 12) : stop]
    if _NEVER_LAST.search(tail) or _LIST_NUMBER.search(tail):
        return False
    is_lost_sign = text[stop - 1 : stop + 1] == " ?"  # as a damaged "≤" reads
    if text[following].isdigit() and (is_lost_sign or _BEFORE_NUMBER.search(tail)):
        return False
    return not _in_brackets(text, start, following)


def _in_brackets(text: str, start: int, position: int) -> bool:
    """Whether a bracket opens shortly before the position and closes shortly after. Many are never closed."""
    before = text[max(start, position - _LONGEST_BRACKET) : position]
    if before.count("(") <= before.count(")"):
        return False
    after = text[position : position + _LONGEST_BRACKET]
    return after.count(")") > after.count("(")
