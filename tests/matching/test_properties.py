"""Seeded checks of what must hold for any criterion and any patient."""

import random

import pytest
from charts import TODAY, assessed, patient_from

from trialmatch.criteria.atoms import Bound, Limit
from trialmatch.criteria.tree import AllOf, AnyOf, AtLeast, IfThen, Not
from trialmatch.matching.charting import chart_of
from trialmatch.matching.evaluator import judge

SEEDS = range(25)
DISEASES = ["asthma", "gout", "epilepsy", "psoriasis", "heart failure", "cirrhosis"]
DRUGS = ["warfarin", "metformin", "prednisone", "digoxin"]
TIMES = ["", " within 6 months", " in the last 2 years"]
# An analyte, a unit, and each equivalent unit with how many of it make one of the first.
UNITS = [
    ("hemoglobin", 11, "g/dL", {"g/L": 10, "mg/dL": 1000}),
    ("platelets", 120, "10^9/L", {"K/uL": 1, "/mm3": 1000, "10*3/uL": 1}),
    ("creatinine", 1.4, "mg/dL", {"umol/L": 88.4, "mg/L": 10}),
    ("body weight", 70, "kg", {"lb": 2.20462, "g": 1000}),
]


def verdicts(criteria, patient):
    return [judgement.verdict for judgement in assessed(criteria, patient).judgements]


def some_entries(chance):
    entries = [f"c: {name} @{chance.randrange(1, 1500)}" for name in chance.sample(DISEASES, 3)]
    entries += [f"m: {name} @900-{chance.randrange(1, 800)}" for name in chance.sample(DRUGS, 2)]
    return entries + [f"o: hemoglobin = {chance.randrange(7, 15)} g/dL @{chance.randrange(4)}" for _ in range(3)]


def some_bars(chance):
    return [" or ".join(chance.sample(names, 2)) + chance.choice(TIMES) for names in (DISEASES, DRUGS, DISEASES)]


def some_criteria(chance):
    bars = "".join(f"* {bar}\n" for bar in some_bars(chance))
    return f"Inclusion Criteria:\n* Hemoglobin ≥ 10 g/dL\n\nExclusion Criteria:\n{bars}"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_verdict_is_the_same_in_any_equivalent_unit(seed):
    chance = random.Random(seed)
    name, limit, unit, equivalents = chance.choice(UNITS)
    factor = chance.choice([0.7, 0.8, 1.2, 1.3])
    for other, size in {unit: 1, **equivalents}.items():
        patient = f"F50; o: {name} = {limit * factor * size:.4f} {other}"
        assert verdicts(f"* {name} at least {limit} {unit}", patient) == ["pass" if factor > 1 else "fail"]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_entries_and_an_unrelated_one_change_nothing(seed):
    chance = random.Random(seed)
    criteria, entries = some_criteria(chance), some_entries(chance)
    before = verdicts(criteria, "; ".join(["F50", *entries]))
    entries += ["c: myopia", "m: vitamin D", "o: sodium = 140 mmol/L"]
    chance.shuffle(entries)
    assert verdicts(criteria, "; ".join(["F50", *entries])) == before


@pytest.mark.parametrize("seed", SEEDS)
def test_a_criterion_moved_to_the_other_section_and_negated_keeps_its_verdict(seed):
    chance = random.Random(seed)
    patient = "; ".join(["F50", *some_entries(chance)])
    for bar in [*some_bars(chance), "hemoglobin below 10 g/dL"]:
        excluded = verdicts(f"Exclusion Criteria:\n* {bar}", patient)
        assert verdicts(f"Inclusion Criteria:\n* Must not have {bar}", patient) == excluded


def some_tree(chance, depth):
    if not depth:
        analyte = chance.choice(["hemoglobin", "albumin"])
        return Limit(analyte, analyte, Bound(chance.choice([3, 4, 9, 13]), inclusive=True), unit="g/dL")
    parts = tuple(some_tree(chance, chance.randrange(depth)) for _ in range(3))
    return chance.choice([AllOf(parts), AnyOf(parts), AtLeast(2, parts), Not(parts[0]), IfThen(*parts)])


def naive(node):
    """Kleene's logic on 0, ½ and 1, for a patient with a haemoglobin of 11 and no albumin."""
    match node:
        case Limit():
            return float(node.low.value <= 11) if node.analyte == "hemoglobin" else 0.5
        case Not():
            return 1 - naive(node.part)
        case IfThen():
            premise, then, otherwise = naive(node.premise), naive(node.then), naive(node.otherwise)
            return {1: then, 0: otherwise, 0.5: then if then == otherwise else 0.5}[premise]
    needed = {AllOf: len(node.parts), AnyOf: 1}.get(type(node)) or node.count
    return sorted(map(naive, node.parts), reverse=True)[needed - 1]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_evaluator_agrees_with_a_naive_one(seed):
    chance = random.Random(seed)
    chart = chart_of(patient_from("F50; o: hemoglobin = 11 g/dL"), TODAY)
    for _ in range(40):
        tree = some_tree(chance, 4)
        assert judge(tree, chart).verdict == {0: "fail", 0.5: "unknown", 1: "pass"}[naive(tree)]
