"""Verdicts without words or sources, which is all that ranking and screening need, shared between patients.

Charts differ as wholes but are alike in their parts. So an atom's finding is remembered by the part of the chart that
it depends on, and a criterion's verdict by its atoms' findings. Whatever is not remembered is put to the evaluator.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from trialmatch.criteria.atoms import Atom
from trialmatch.criteria.tree import Logic, Node, Requirement, atoms_of
from trialmatch.matching.chart import Chart
from trialmatch.matching.dependence import dependence_of, mark_of
from trialmatch.matching.evaluator import evaluate, find
from trialmatch.matching.finding import Finding
from trialmatch.matching.judgement import Judgement

TRIALS_KEPT = 12_000
MOST_REMEMBERED = 200_000
_UNWORDED = "…"

_remembered: dict[tuple[object, ...], Any] = {}


@dataclass(slots=True, eq=False)
class _Leaf:
    atom: Atom
    keys: tuple[str, ...]
    unshared: tuple[str, ...]
    findings: dict[tuple[object, ...], Finding] = field(default_factory=dict)  # one object for each outcome
    usual: dict[str, Finding] = field(default_factory=dict)  # by context, for a chart that holds none of the keys


@dataclass(slots=True, eq=False)
class _Question:
    node: Node
    leaves: dict[str, tuple[_Leaf, ...]]  # by key
    usual: dict[str, Judgement] = field(default_factory=dict)


def outlines(logic: Logic, chart: Chart) -> list[Judgement]:
    """What `judge` gives for each requirement, but that a step or a source only says that there is one."""
    keys, context = chart.keys, chart.context
    return [
        (keys.isdisjoint(question.leaves) and question.usual.get(context)) or _answer(question, chart)
        for question in _questions_of(logic)
    ]


def has_lasting_fail(logic: Logic, chart: Chart) -> bool:
    """Whether a criterion that binds every cohort fails for good. The one that last did so is tried first."""
    keys, context, suspect = chart.keys, chart.context, _last_obstacle(logic)
    for requirement in (*suspect, *logic.requirements):
        if not requirement.cohorts:
            question = _question(requirement.node)
            answer = (keys.isdisjoint(question.leaves) and question.usual.get(context)) or _answer(question, chart)
            if answer.verdict == "fail" and not answer.step:
                suspect[:] = [requirement]
                return True
    return False


def bare_finding(atom: Atom, chart: Chart) -> Finding:
    leaf = _leaf(atom)
    return chart.memo.get(leaf) or _found(leaf, chart)


def _answer(question: _Question, chart: Chart) -> Judgement:
    known, leaves, touched = chart.memo.get, question.leaves, chart.keys.intersection(question.leaves)
    basis = question, chart.context, *[known(leaf) or _found(leaf, chart) for key in touched for leaf in leaves[key]]
    answer = _remembered.get(basis) if touched else question.usual.get(chart.context)
    if answer is None:
        answer = evaluate(question.node, lambda atom: bare_finding(atom, chart))
        if touched:
            _remember(basis, answer)
        else:
            question.usual[chart.context] = answer
    return answer


def _found(leaf: _Leaf, chart: Chart) -> Finding:
    memo, touched = chart.memo, chart.keys.intersection(leaf.keys)
    if not touched:
        return leaf.usual.get(chart.context) or leaf.usual.setdefault(chart.context, _afresh(leaf, chart))
    if touched.isdisjoint(leaf.unshared):
        basis = leaf, chart.context, *[memo.get(key) or mark_of(key, chart) for key in touched]
        if (finding := _remembered.get(basis)) is None:
            _remember(basis, finding := _afresh(leaf, chart))
    else:
        finding = _afresh(leaf, chart)
    memo[leaf] = finding
    return finding


def _afresh(leaf: _Leaf, chart: Chart) -> Finding:
    full = find(leaf.atom, chart)
    outcome = full.truth, not full.sources, full.reason, full.leans, not full.step
    if (bare := leaf.findings.get(outcome)) is None:
        sources, step = (_UNWORDED,) if full.sources else (), full.step and _UNWORDED
        bare = leaf.findings[outcome] = Finding(full.truth, str, sources, full.reason, full.leans, step)
    return bare


def _remember(basis: tuple[object, ...], answer: Finding | Judgement) -> None:
    if len(_remembered) >= MOST_REMEMBERED:
        _remembered.clear()
    _remembered[basis] = answer


@lru_cache(maxsize=200_000)
def _leaf(atom: Atom) -> _Leaf:
    return _Leaf(atom, *dependence_of(atom))


@lru_cache(maxsize=200_000)
def _question(node: Node) -> _Question:
    leaves: dict[str, tuple[_Leaf, ...]] = {}
    for leaf in {_leaf(atom): None for atom, _ in atoms_of(node)}:
        alone = (leaf,)
        for key in leaf.keys:
            leaves[key] = leaves.get(key, ()) + alone
    return _Question(node, leaves)


@lru_cache(TRIALS_KEPT)
def _questions_of(logic: Logic) -> list[_Question]:
    return [_question(requirement.node) for requirement in logic.requirements]


@lru_cache(TRIALS_KEPT)
def _last_obstacle(logic: Logic) -> list[Requirement]:
    return []
