"""Each page of the workspace over HTTP, on a run of 10,000 patients and 200 trials.

It visits the ten trials with most patients and ten others, and answers criteria for five patients of each. Most
requests are the first for their trial or patient, so little is served from memory.
"""

import time
from collections.abc import Iterator
from statistics import median

from bench import Bench, Row
from cohorts import PATIENTS, screen
from lxml import html
from server import Visitor, serving

from trialmatch.screening.run import Run

PATIENTS_A_TRIAL = 5
OTHER = "any other page or export"


def table(bench: Bench) -> Iterator[Row]:
    run = bench.scratch("run")
    screen(bench.cohort(PATIENTS, "bundles"), bench.registry_with_papers(), run, "--trials", bench.portfolio())
    counts = Run.open(run).trials().query("relevant > 0").sort_values("relevant", ascending=False)
    ids = counts["trial_id"].tolist()
    with serving(run) as visitor:
        for trial in ids[:10] + ids[10 :: max(1, len(ids) // 10)]:
            _work_on(visitor, trial)
        _correct_a_reading(visitor, ids[0], counts["relevant"].max())
    yield "ms by the clock", "times", "median", "slowest"
    for name, seconds in visitor.seconds.items():
        yield name, str(len(seconds)), f"{median(seconds) * 1000:,.0f}", f"{max(seconds) * 1000:,.0f}"


def _filled(form: html.FormElement, **values: str) -> dict[str, str]:
    return dict(form.form_values()) | {"reason": "timing"} | values


def _work_on(visitor: Visitor, trial: str) -> None:
    worklist = visitor.page("a worklist", f"/trials/{trial}")
    visitor.page("a worklist", f"/trials/{trial}?sort=last_visit&state=to+review&page=2")
    for address in worklist.xpath("//section//th[@scope='row']/a/@href")[:PATIENTS_A_TRIAL]:
        form = visitor.page("patient against trial", address).xpath("//details//form")[0]
        visitor.fetch("saving an answer", form.action, _filled(form, value="pass"))
        visitor.page("patient against trial", address)
        visitor.page("a patient's trials", address.rsplit("/", 1)[0])
    visitor.page("a worklist", f"/trials/{trial}")
    visitor.page("the evidence map", "/evidence?condition=breast+cancer")
    for part in ("attrition", "criteria", "criteria/0"):
        visitor.fetch(OTHER, f"/trials/{trial}/{part}")
    for address in ("/", "/log", "/exports/prescreening-log.csv"):
        visitor.fetch(OTHER, address)
    visitor.fetch(OTHER, "/patients", {"words": "an"})


def _correct_a_reading(visitor: Visitor, trial: str, patients: int) -> None:
    address = f"/trials/{trial}/criteria/0"
    visitor.fetch(OTHER, address, _filled(visitor.page(OTHER, address).forms[-1], action="manual"))
    start = time.perf_counter()
    while (
        "being judged again"
        in visitor.fetch("a worklist while a corrected reading is applied", f"/trials/{trial}").text
    ):
        time.sleep(0.5)
    visitor.seconds[f"applying it to {patients:,} patients, in the background"].append(time.perf_counter() - start)
