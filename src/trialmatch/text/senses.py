"""Finer senses of words than their cue roles, from `rules/senses.toml`."""

import re
from functools import cache, lru_cache

from trialmatch.errors import TrialmatchError
from trialmatch.rulebook import Rule, load_rules
from trialmatch.text.phrases import WORD

_FILE = "senses.toml"


class _Senses(Rule, frozen=True):
    words: dict[str, frozenset[str]]
    patterns: dict[str, list[str]]


@cache
def words_for(sense: str) -> frozenset[str]:
    return _senses().words[sense]


@lru_cache(maxsize=1 << 14)
def mentions(text: str, sense: str) -> bool:
    """Whether any word of the text has that sense."""
    return not words_for(sense).isdisjoint(WORD.findall(text.lower()))


@cache
def pattern_for(sense: str) -> re.Pattern[str]:
    try:
        return re.compile("|".join(_senses().patterns[sense]), re.IGNORECASE)
    except re.error as problem:
        raise TrialmatchError(f"{_FILE}: an entry of {sense} is not a regular expression: {problem.msg}") from problem


@cache
def _senses() -> _Senses:
    return load_rules(_FILE, _Senses)
