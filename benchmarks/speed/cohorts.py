"""`trialmatch screen`, as a whole process."""

from collections.abc import Iterator
from pathlib import Path

from bench import AS_OF, Bench, Row
from cost import TRIALMATCH, Cost, cost_of, duration, size
from records import json_loads_seconds

PATIENTS = 10_000


def table(bench: Bench) -> Iterator[Row]:
    yield "10,000 patients", "clock", "CPU", "against `json.loads`", "memory"
    portfolio = "--trials", bench.portfolio()
    for name, form, options in (
        ("200 trials, bundles", "bundles", portfolio),
        ("200 trials, bulk export", "bulk", portfolio),
        ("every trial, top 20 each, bundles", "bundles", ["--any-status"]),
    ):
        cohort = bench.cohort(PATIENTS, form)
        cost = screen(cohort, bench.registry(), bench.scratch("run"), *options)
        ratio = f"{cost.cpu / json_loads_seconds(cohort):.1f} ×"
        yield name, duration(cost.clock), duration(cost.cpu), ratio, size(cost.memory)


def scale_table(bench: Bench) -> Iterator[Row]:
    yield "patients", "cores", "clock", "against the first row", "memory", "on disk"
    first = None
    for patients, cores in ((PATIENTS, 2), (PATIENTS, 1), (10 * PATIENTS, 2)):
        cohort, run = bench.cohort(patients, "bulk", "gzip"), bench.scratch("run")
        cost = screen(cohort, bench.registry(), run, "--trials", bench.portfolio(), "--workers", cores)
        first, stored = first or cost, sum(path.stat().st_size for path in run.rglob("*"))
        ratio = f"{cost.clock / first.clock:.2f} ×"
        yield f"{patients:,}", str(cores), duration(cost.clock), ratio, size(cost.memory), size(stored)


def screen(cohort: Path, registry: Path, run: Path, *options: object) -> Cost:
    places = "--registry", registry, "--out", run, "--decisions", run.with_name("no-decisions")
    return cost_of(*TRIALMATCH, "screen", cohort, "--as-of", AS_OF, *places, *options)
