"""One patient against a whole registry, from the command line and from a warm Python process."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

from bench import SYNTHEA_AS_OF, Bench, Row
from cost import TRIALMATCH, cost_of, cpu_seconds, size, typical

import trialmatch
from trialmatch.registry.workers import process_pool

RUNS = 7
PATIENTS = 50


def command_table(bench: Bench) -> Iterator[Row]:
    yield "registry", "clock", 'against `python -c "import pandas"`', "memory"
    match = *TRIALMATCH, usual_bundle(bench), "--any-status", "--as-of", SYNTHEA_AS_OF, "--registry"
    for name, registry in _registries(bench).items():
        pairs = [(cost_of(*match, registry), cost_of(sys.executable, "-c", "import pandas")) for _ in range(RUNS)]
        ours, pandas = map(typical, zip(*pairs, strict=True))
        yield name, f"{ours.clock:.2f} s", f"{ours.clock / pandas.clock:.2f} ×", size(ours.memory)


def library_table(bench: Bench) -> Iterator[Row]:
    yield "ms of CPU a patient", "registry", "mean", "median", "most"
    for name, folder in _registries(bench).items():
        jobs = {"top 20, each patient's first time": 20, "top 20, warm": 20}
        jobs |= {"every relevant trial": None} if folder == bench.registry() else {}
        # A process of its own, since verdicts that were remembered from another registry would flatter this one.
        with process_pool(1) as pool:
            rounds = pool.submit(_milliseconds, folder, bench.bundles(), list(jobs.values())).result()
        for job, times in zip(jobs, rounds, strict=True):
            yield job, name, *(f"{figure(times):,.0f}" for figure in (mean, median, max))


def _milliseconds(folder: Path, bundles: list[Path], limits: list[int | None]) -> list[list[float]]:
    # The dead get no trials, and so would flatter the figures.
    living = [patient for patient in map(trialmatch.read_patient, bundles) if not patient.deceased][:PATIENTS]
    match = trialmatch.Registry.open(folder).match
    return [[1000 * cpu_seconds(match, patient, SYNTHEA_AS_OF, limit, True) for patient in living] for limit in limits]


def usual_bundle(bench: Bench) -> Path:
    """Of the living patients with diabetes, the one whose file is of middling size."""
    texts = ((path, path.read_text("utf-8")) for path in bench.bundles())
    fitting = sorted((len(text), path) for path, text in texts if '"Diabetes"' in text and "deceasedDate" not in text)
    return fitting[len(fitting) // 2][1]


def _registries(bench: Bench) -> dict[str, Path]:
    return {"usual": bench.registry(), "with papers": bench.registry_with_papers(), "large": bench.large_registry()}
