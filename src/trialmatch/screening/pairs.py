"""One patient against one relevant trial, as a row of a worklist."""

from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import Literal, get_args

from msgspec import Struct

from trialmatch.criteria.atoms import Limit, Marker
from trialmatch.criteria.limits.wording import label_of
from trialmatch.criteria.tree import Logic, Node, atoms_of
from trialmatch.matching.assessment import Status
from trialmatch.matching.chart import Chart
from trialmatch.matching.evaluator import judge
from trialmatch.matching.judgement import Judgement, Verdict
from trialmatch.matching.match import Match
from trialmatch.vocabulary.marker_table import marker_tests

Tier = Literal["candidate", "blocked_for_now", "not_on_record", "ineligible"]

TIERS: tuple[Tier, ...] = get_args(Tier)
LETTERS: dict[Verdict, str] = {"pass": "p", "presumed": "r", "fail": "f", "unknown": "u", "manual": "m"}
_TEST_WOULD_TELL = ("missing", "stale")


class Pair(Struct, frozen=True, array_like=True, gc=False):
    patient: str  # the site's identifier
    trial_id: str
    tier: Tier
    status: Status
    score: float
    cohort: str
    verdicts: str  # one of LETTERS for each criterion
    blocking: tuple[int, ...]  # the positions of the fails that bind the cohort that fits best
    obstacle: str  # of one who is blocked for now: each margin, and what would clear it
    clear_on: date | None
    not_on_record: tuple[str, ...]
    missing_tests: tuple[str, ...]
    patient_id: str
    last_visit: date | None
    next_appointment: date | None
    clinician: str
    incomplete: bool = False
    is_new: bool = False


def rank_key(pair: Pair) -> tuple[int, bool, float, int, str]:
    """The order of one trial's worklist."""
    return (
        TIERS.index(pair.tier),
        pair.status != "eligible",
        -pair.score,
        pair.verdicts.count(LETTERS["unknown"]),
        pair.patient,
    )


def best_first(pair: Pair) -> tuple[int, float, str]:
    """The order of one patient's trials."""
    return TIERS.index(pair.tier), -pair.score, pair.trial_id


def tier_of(match: Match) -> Tier:
    if match.status == "ineligible" and not match.temporary:
        return "ineligible"
    if match.not_on_record:
        return "not_on_record"
    return "blocked_for_now" if match.temporary else "candidate"


def pair_of(match: Match, identifier: str, incomplete: bool = False) -> Pair:
    judgements, requirements = match.assessment.judgements, match.logic.requirements
    patient, as_of, tier = match.chart.patient, match.chart.as_of, tier_of(match)
    verdicts = "".join([LETTERS[judgement.verdict] for judgement in judgements])
    blocking = [
        position
        for position in _positions(verdicts, LETTERS["fail"])
        if not requirements[position].cohorts or match.cohort in requirements[position].cohorts
    ]
    passing = [judgements[position] for position in blocking] if match.temporary else []
    clear_on = max((judgement.turns_on for judgement in passing if judgement.turns_on), default=None)
    is_listed = tier != "ineligible"
    return Pair(
        identifier,
        match.trial_id,
        tier,
        match.status,
        match.score,
        match.cohort,
        verdicts,
        tuple(blocking),
        " | ".join(dict.fromkeys(map(_obstacle, passing))),
        date.fromordinal(clear_on) if clear_on else None,
        tuple(match.not_on_record) if is_listed else (),
        tuple(dict.fromkeys(_missing_tests(match, verdicts))) if is_listed else (),
        patient.id,
        patient.last_visit(as_of),
        patient.next_appointment(as_of),
        patient.clinician,
        incomplete,
    )


def _positions(verdicts: str, letter: str) -> Iterator[int]:
    position = -1
    while (position := verdicts.find(letter, position + 1)) >= 0:
        yield position


def _obstacle(judgement: Judgement) -> str:
    return f"{judgement.detail()}: {judgement.step}"


def _missing_tests(match: Match, verdicts: str) -> Iterator[str]:
    for position in _positions_with_tests(match.logic):
        if verdicts[position] == LETTERS["unknown"]:
            yield from tests_waited_on(
                match.logic.requirements[position].node, match.assessment.judgements[position], match.chart
            )


def tests_waited_on(node: Node, judgement: Judgement, chart: Chart) -> list[str]:
    """The tests with no current result on which an unknown criterion rests."""
    return [
        label
        for atom, wanted, label in _tests_in(node)
        if (part := judge(atom, chart, wanted)).reason in _TEST_WOULD_TELL and _rests_on(judgement, part)
    ]


@lru_cache(maxsize=8192)
def _positions_with_tests(logic: Logic) -> list[int]:
    return [position for position, requirement in enumerate(logic.requirements) if _tests_in(requirement.node)]


def _rests_on(whole: Judgement, part: Judgement) -> bool:
    return whole is part or any(_rests_on(each, part) for each in whole.parts)


@lru_cache(maxsize=1 << 16)
def _tests_in(node: Node) -> list[tuple[Node, bool, str]]:
    tests: list[tuple[Node, bool, str]] = []
    for atom, wanted in atoms_of(node):
        if wanted is not None and isinstance(atom, Limit) and atom.analyte not in ("", "age"):
            tests.append((atom, wanted, label_of(atom)))
        elif wanted is not None and isinstance(atom, Marker) and atom.analyte in marker_tests():
            tests.append((atom, wanted, marker_tests()[atom.analyte].name))
    return tests
