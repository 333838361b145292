"""Tells headings from criteria."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from trialmatch.criteria.splitting.rules import layout_rules

Section = Literal["inclusion", "exclusion"]
_WORD = re.compile(r"[^\W\d_]+")
_LIMIT = re.compile(r"[<>≥≤%]|\d (?:days|weeks|months|years)")
_CLAUSE = re.compile(r"\b(?:must|should|have|has|meets?|meeting|met|fulfil\w*|satisf\w+|who|that|will|may|if|is|are)\b")
_CRITERIA = re.compile(r"\bcri?t[a-z]{2,7}\b|\brequirements\b")
_NAMED_CRITERIA = re.compile(r"(?:clusion(?:ary)?|eligibility) (?:crit|req)|criteria for (?:in|ex)clusion")
_REFERS_BACK = re.compile(r"\b(?:the|within|in|of|above|with|any) (?:inclusion|exclusion|eligibility)")
_BOTH = re.compile(r"inclusion(?: criteria)? ?(?:/|and|&|or|and/or) ?exclusion")
_PLAIN_TITLE = re.compile(r"(?:key |main |major )?(?:in|ex)clusion criteria(?: \([^()]*\))?")
_RUNS_ON = re.compile(r":|[a-z]{4} \d\d?\. [a-z]")
_LONGEST_HEADING = 240


@dataclass(frozen=True)
class Heading:
    """
    `title` names a section; `nci` is one of that layout's parts; `lead-in` is a sentence that introduces a whole
    list; `group` names a cohort; `other` names someone or something that is not the patient's entry; `topic` sorts.
    """

    kind: Literal["title", "nci", "lead-in", "group", "other", "topic"]
    section: Section | None = None
    choice: bool = False  # "Inclusion criteria (any one of):" is also an item, with the list as its members


@lru_cache(maxsize=1 << 12)
def read_heading(text: str, section: Section) -> Heading | None:
    """What kind of heading the whole of a line could be, met in the given section."""
    if len(text) > _LONGEST_HEADING:
        return None
    rules = layout_rules()
    lower = text.lower().strip(" :.-*_=#[]<>")
    colon = text.endswith(":")
    words = _WORD.findall(lower)
    if rules.nci.fullmatch(lower.partition(" (")[0]):
        return Heading("nci")
    if text.endswith(".") and len(words) > 3 and not rules.filler.issuperset(words):
        return None
    if _is_title(lower, words, colon=colon or text.isupper()):
        named = _named_section(lower)
        return Heading("title", named, choice=_offers_choice(lower, named))
    says_nothing = words and rules.filler.issuperset(words) and (len(words) > 2 or not rules.groups.search(lower))
    if says_nothing and ":" not in lower and (colon or "following" in words or "below" in words):
        return _read_lead_in(lower, section)
    if len(words) > (12 if colon else 6) or _LIMIT.search(lower) or rules.alternatives.search(lower):
        return None
    if _named_section(lower) or (":" in lower and not colon):
        return None
    if rules.topics.fullmatch(lower):
        return Heading("topic")
    labelled = len(words) <= 2 or text.isupper() or text.istitle() or rules.groups.match(lower) or "criteria" in words
    if not colon and (_CLAUSE.search(lower) or not labelled):
        return None
    if rules.others.search(lower) and len(words) <= 6:
        return Heading("other")
    if rules.groups.search(lower) and not _asks_something(words):
        return Heading("group")
    return None


def names_a_group(text: str) -> bool:
    rules = layout_rules()
    return bool(rules.groups.search(text.lower()) or rules.others.search(text.lower()))


def _is_title(lower: str, words: list[str], *, colon: bool) -> bool:
    rules = layout_rules()
    if not ("ion" in lower or "lity" in lower or "crit" in lower) or not (_named_section(lower) or _BOTH.search(lower)):
        return False
    if _RUNS_ON.search(lower):
        return False
    if _PLAIN_TITLE.fullmatch(lower) or (colon and _PLAIN_TITLE.match(lower)):
        return True
    if rules.not_a_heading.search(lower.replace("not limited", "")) or _LIMIT.search(lower):
        return False
    if _PLAIN_TITLE.match(lower) and lower.partition("criteria")[2].startswith((",", " for ")):
        return len(words) <= 20
    if _CLAUSE.search(lower):
        telling = set(words) - rules.filler
        return colon and bool(_NAMED_CRITERIA.search(lower)) and len(telling) <= (6 if names_a_group(lower) else 2)
    if _CRITERIA.search(lower):
        return len(words) <= 20 if colon else (len(words) <= 14 and not _REFERS_BACK.search(lower))
    return len(words) <= (8 if colon else 2) or (len(words) <= 6 and names_a_group(lower))


def _named_section(lower: str) -> Section | None:
    rules = layout_rules()
    if _BOTH.search(lower):
        return "inclusion"
    exclusion, inclusion = rules.exclusion.search(lower), rules.inclusion.search(lower)
    if exclusion and not (inclusion and inclusion.start() < exclusion.start() and inclusion[0].startswith("in")):
        return "exclusion"
    return "inclusion" if inclusion else None


def _read_lead_in(lower: str, section: Section) -> Heading | None:
    rules = layout_rules()
    opened: Section | None = None
    if rules.opens_exclusion.search(lower):
        opened = "exclusion"
    elif re.search(r"\b(?:can)?not\b", lower):
        # "Patients must not have:" bars each member, which is what an exclusion section says.
        opened = "exclusion"
    elif section == "exclusion" and rules.opens_inclusion.search(lower):
        return None  # an exception to the exclusion above it
    elif section == "exclusion" and "must" in lower and "exclu" not in lower:
        opened = "inclusion"
    return None if _offers_choice(lower, opened or section) else Heading("lead-in", opened)


def _offers_choice(lower: str, section: Section | None) -> bool:
    """Whether the list beneath must be judged as one, since no member alone rules a patient out."""
    if section == "exclusion":
        return bool(re.search(r"\b(?:all|both|two|three|[2-5])(?: or more)? (?:of )?the\b", lower))
    return bool(layout_rules().alternatives.search(lower))


def _asks_something(words: list[str]) -> bool:
    """ "Cohort 2, relapsed disease defined as:" is a criterion, though it names a cohort."""
    return words[-1] in ("as", "with", "by", "including", "if", "of") or "defined" in words or "following" in words
