"""The same 20 trials of six criteria, as text for `trialmatch screen` and as CQL for fhir4ds, as whole processes."""

import json
from collections.abc import Iterator
from itertools import product

from bench import AS_OF, Bench, Row
from cohorts import screen
from cost import cost_of, duration

from trialmatch.registry.importing import import_trials
from trialmatch.registry.trial import Trial
from trialmatch.screening.run import Run

# CQL has no vocabulary of its own, so it is given each diagnosis as the codes that the cohort uses.
DIAGNOSES = {
    "prediabetes": ["15777000", "R73.03"],
    "hypertriglyceridemia": ["302870006"],
    "metabolic syndrome": ["237602007"],
    "osteoporosis": ["64859006", "M81.0"],
    "diabetic retinopathy": ["E11.311", "422034002", "1551000119108", "1501000119109", "97331000119101"],
}
EXCLUDED = {"sinusitis": ["J32.9", "40055000", "444814009", "36971009", "75498004"]}
# Youngest, oldest, least body mass index, most systolic pressure, least weight.
LIMITS = [(18, 75, 25, 140, 50), (30, 85, 27, 130, 60), (40, 90, 24, 160, 70), (21, 65, 28, 150, 55)]
DAYS = 365
PATIENTS = 500

PEER = """
import json, sys
from pathlib import Path
import fhir4ds
from fhir4ds.cql.loader import FHIRDataLoader
export, folder = map(Path, sys.argv[1:])
db = fhir4ds.create_connection(autoinstall_known_extensions=False, autoload_known_extensions=False)
loader = FHIRDataLoader(db)
for kind in ("Patient", "Condition", "Observation"):
    for path in export.glob(f"{kind}.*"):
        loader.load_ndjson(path)
names = json.loads((folder / "names.json").read_text())
rows = fhir4ds.evaluate_measure(str(folder / "trials.cql"), db, output_columns={name: name for name in names})
(folder / "found.json").write_text(json.dumps({name: list(rows.patient_id[rows[name] == True]) for name in names}))
"""


def trial(name: str, diagnosis: str, limits: tuple[int, ...]) -> Trial:
    youngest, oldest, bmi, pressure, weight = limits
    criteria = f"""Inclusion Criteria:
* Age {youngest} to {oldest} years
* History of {diagnosis}
* BMI ≥ {bmi} kg/m2 within {DAYS} days
* Systolic blood pressure ≤ {pressure} mmHg within {DAYS} days
* Weight ≥ {weight} kg within {DAYS} days
Exclusion Criteria:
* History of {next(iter(EXCLUDED))}"""
    return Trial(name, f"A trial in {diagnosis}", status="RECRUITING", conditions=(diagnosis,), criteria=criteria)


def cql(trials: dict[str, tuple[str, tuple[int, ...]]]) -> str:
    """One library, so that what the trials share is worked out once."""
    lines = ["library Trials version '1'", "using FHIR version '4.0.1'", "context Patient"]
    for name, codes in (DIAGNOSES | EXCLUDED).items():
        test = " or ".join(f"C.code.coding[0].code = '{code}'" for code in codes)
        lines.append(f'define "{name}": exists ([Condition] C where ({test}) and C.onset < @{AS_OF} + 1 day)')
    for name, code in {"bmi": "39156-5", "pressure": "55284-4", "weight": "29463-7"}.items():
        recent = f"O.effective >= @{AS_OF} - {DAYS} days and O.effective < @{AS_OF} + 1 day"
        results = f"[Observation] O where O.code.coding[0].code = '{code}' and {recent}"
        lines.append(f'define "{name}": Last({results} sort by effective)')
    for name, (diagnosis, (youngest, oldest, bmi, pressure, weight)) in trials.items():
        lines.append(
            f'define "{name}": AgeInYearsAt(@{AS_OF}) >= {youngest} and AgeInYearsAt(@{AS_OF}) <= {oldest} '
            f'and "{diagnosis}" and not "{next(iter(EXCLUDED))}" and ("bmi".value as Quantity).value >= {bmi} '
            f'and ("pressure".component[1].value as Quantity).value <= {pressure} '
            f'and ("weight".value as Quantity).value >= {weight}'
        )
    return "\n".join(lines)


def table(bench: Bench) -> Iterator[Row]:
    export, folder = bench.cohort(PATIENTS, "bulk"), bench.scratch("cql")
    trials = {f"T{number:02}": each for number, each in enumerate(product(DIAGNOSES, LIMITS))}
    import_trials([trial(name, *each) for name, each in trials.items()], folder / "registry")
    (folder / "portfolio.txt").write_text("\n".join(trials))
    (folder / "names.json").write_text(json.dumps(list(trials)))
    (folder / "trials.cql").write_text(cql(trials))
    ours = screen(export, folder / "registry", folder / "run", "--trials", folder / "portfolio.txt")
    theirs = cost_of(bench.peer("fhir4ds-v2==0.0.17", "pandas"), "-c", PEER, export, folder)
    pairs = Run.open(folder / "run").pairs().query("status == 'eligible'")
    our_pairs = set(zip(pairs.trial_id, pairs.patient_id, strict=True))
    found = json.loads((folder / "found.json").read_text())
    their_pairs = {(name, patient) for name, patients in found.items() for patient in patients}
    yield f"{PATIENTS} patients", "CPU", "against trialmatch", "pairs found", "by it alone"
    for name, cost, own in (("trialmatch", ours, our_pairs), ("fhir4ds 0.0.17", theirs, their_pairs)):
        alone = own - (our_pairs & their_pairs)
        yield name, duration(cost.cpu), f"{cost.cpu / ours.cpu:.1f} ×", f"{len(own):,}", f"{len(alone):,}"
