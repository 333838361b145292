"""Every feature through each way in, on a small input, a usual one and one ten times as large.

A series yields each job's name and cost for one size. The table sets the three sizes side by side.
"""

import gzip
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from pathlib import Path

import made_up
from bench import AS_OF, Bench, Row
from cohorts import screen
from cost import TRIALMATCH, Cost, cost_of, cpu_seconds, duration, size
from server import serving

import trialmatch
from trialmatch.registry.locations import demo_registry
from trialmatch.registry.store import Store
from trialmatch.rulebook import data_path

Costs = Iterator[tuple[str, Cost]]
ON_THE_DAY = "--as-of", AS_OF


def table(bench: Bench) -> Iterator[Row]:
    yield "what grows", "job", "small", "usual", "ten times", "last against usual"
    for name, series, sizes in (
        ("results of a patient", _results, (200, 20_000, 200_000)),
        ("criteria of a trial", _criteria, (5, 50, 500)),
        ("trials in the registry", _trials, (demo_registry(), bench.registry(), bench.large_registry())),
        ("trials to download", _downloads, (10, 100, 1_000)),
        ("pages of a PDF", _pages, (1, 10, 100)),
    ):
        counts = (len(Store.open(each)) if isinstance(each, Path) else each for each in sizes)
        yield f"**{name}**", "", *(f"**{count:,}**" for count in counts), ""
        small, usual, large = (dict(series(bench, each)) for each in sizes)
        for job in usual:
            cells = (_cell(costs[job]) for costs in (small, usual, large))
            yield "", job, *cells, f"{large[job].cpu / usual[job].cpu:.1f} ×"
    yield "**nothing**", "`--help`", _cell(_command("--help")), "", "", ""


def _results(bench: Bench, count: int) -> Costs:
    record, folder = made_up.record(bench.work, count), bench.registry()
    registry, trial = trialmatch.Registry.open(folder), _diabetes_trial(folder)
    yield "`match`", _command(record, "--registry", folder, "--any-status", *ON_THE_DAY)
    yield "`explain`", _command("explain", record, trial, "--registry", folder, *ON_THE_DAY)
    yield "`facts`", _command("facts", record)
    yield "`screen`", screen(record, folder, run := bench.scratch("run"), "--any-status")
    yield "Python: `read_patient`", _call(trialmatch.read_patient, record)
    registry.match(trialmatch.read_patient(made_up.PATIENT), AS_OF, any_status=True)
    yield "Python: `match`", _call(registry.match, trialmatch.read_patient(record), AS_OF, any_status=True)
    yield "Python: `explain`", _call(_explained, registry, trialmatch.read_patient(record), trial)
    yield from _pages_of_a_patient(run, record, trial)


def _criteria(bench: Bench, count: int) -> Costs:
    folder, trial = bench.scratch("own-registry"), f"P-{count}"
    yield "`import`", _command("import", made_up.protocol(bench.work, count), "--registry", folder)
    yield "`parse`", _command("parse", made_up.criteria(count))
    yield "`show`", _command("show", trial, "--registry", folder)
    yield "`explain`", _command("explain", made_up.PATIENT, trial, "--registry", folder, *ON_THE_DAY)
    (portfolio := bench.work / "one-trial.txt").write_text(trial)
    yield (
        "`screen`, 500 patients",
        screen(bench.cohort(500, "bundles"), folder, run := bench.scratch("run"), "--trials", portfolio),
    )
    patient = trialmatch.read_patient(made_up.PATIENT)
    yield "Python: `explain`", _call(_explained, trialmatch.Registry.open(folder), patient, trial)
    with serving(run) as visitor:
        visitor.fetch("web: patient against trial", f"{visitor.upload('', made_up.PATIENT)}/{trial}")
        visitor.fetch("web: worklist", f"/trials/{trial}")
        visitor.fetch("web: attrition", f"/trials/{trial}/attrition")
        visitor.fetch("web: criteria", f"/trials/{trial}/criteria")
        yield from _requests(visitor)


def _trials(bench: Bench, folder: Path) -> Costs:
    trial, options = _diabetes_trial(folder), ("--registry", folder, *ON_THE_DAY)
    yield "`match`", _command(made_up.PATIENT, "--any-status", *options)
    yield (
        "`match --unmet --near`",
        _command(made_up.PATIENT, "--any-status", "--unmet", "--near", "Boston, MA", *options),
    )
    yield "`match`, a case summary", _command(data_path("demo/patients/referral.txt"), "--any-status", *options)
    yield "`explain`", _command("explain", made_up.PATIENT, trial, *options)
    yield "`show`", _command("show", trial, "--registry", folder)
    yield (
        "`screen`, 500 patients",
        screen(bench.cohort(500, "bundles"), folder, run := bench.scratch("run"), "--any-status"),
    )
    yield "Python: `Registry.open`", _call(trialmatch.Registry.open, folder)
    registry, patient = trialmatch.Registry.open(folder), trialmatch.read_patient(made_up.PATIENT)
    yield "Python: first `match`", _call(registry.match, patient, AS_OF, any_status=True)
    yield "Python: `explain`", _call(_explained, registry, patient, trial)
    yield from _pages_of_a_patient(run, made_up.PATIENT, trial)


def _downloads(bench: Bench, count: int) -> Costs:
    with gzip.open(bench.varied_trials() / "copy-0.jsonl.gz") as lines:
        studies = b",".join(islice((line for line in lines if b'"overallStatus": "RECRUITING"' in line), count))
    with _stand_in(b'{"studies": [%s]}' % studies) as address:
        places = "--ctgov-url", address, "--registry", bench.scratch("synced")
        yield "`sync`, from a stand-in", _command("sync", *places, "--max-papers", 0, "--pause", 0)


def _pages(bench: Bench, count: int) -> Costs:
    paper = made_up.paper(bench.work, bench.shared / "data/evidence/rct_pdfs/PMC4884402.pdf", count)
    yield "`appraise`", _command("appraise", paper)
    yield "`import`", _command("import", paper, "--registry", bench.scratch("own-registry"))


def _pages_of_a_patient(run: Path, record: Path, trial: str) -> Costs:
    with serving(run) as visitor:
        address = visitor.upload("web: dropping the file", record)
        visitor.fetch("web: the patient's trials", f"{address}?everywhere=true")
        visitor.fetch("web: patient against trial", f"{address}/{trial}")
        visitor.fetch("web: all trials", "/")
        yield from _requests(visitor)


def _requests(visitor) -> Costs:
    """By the clock, with what the server holds after the last of them."""
    memory = visitor.server.memory_info().rss
    return ((name, Cost(seconds, seconds, memory)) for name, (seconds,) in visitor.seconds.items() if name)


@contextmanager
def _stand_in(page: bytes) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(page)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _diabetes_trial(folder: Path) -> str:
    patient = trialmatch.read_patient(made_up.PATIENT)
    return trialmatch.Registry.open(folder).match(patient, AS_OF, limit=1, any_status=True)[0].trial_id


def _explained(registry: trialmatch.Registry, patient, trial: str) -> None:
    registry.explain(patient, trial, AS_OF).to_dict()


def _command(*arguments: object) -> Cost:
    return cost_of(*TRIALMATCH, *arguments)


def _call(job: Callable, *arguments, **options) -> Cost:
    seconds = cpu_seconds(job, *arguments, **options)
    return Cost(seconds, seconds, 0)


def _cell(cost: Cost) -> str:
    return f"{duration(cost.cpu)}, {size(cost.memory)}" if cost.memory else duration(cost.cpu)
