"""Records, protocols and papers of any size."""

import json
from datetime import timedelta
from itertools import cycle, islice
from pathlib import Path

import pypdfium2
from bench import AS_OF

from trialmatch.rulebook import data_path

PATIENT = data_path("demo/patients/diabetes.json")
CRITERIA = (
    "Hemoglobin above {} g/L",
    "No stroke within {} months",
    "No warfarin or other anticoagulant in the last {} days, unless for a line flush",
    "eGFR of at least {} mL/min/1.73m2",
    "HbA1c of at least 7% within {} weeks",
)
RESULTS_A_DAY = 40


def record(folder: Path, results: int) -> Path:
    bundle = json.loads(PATIENT.read_bytes())
    originals = [entry["resource"] for entry in bundle["entry"] if entry["resource"]["resourceType"] == "Observation"]
    for number, original in enumerate(islice(cycle(originals), results)):
        changes = {"id": f"copy-{number}", "effectiveDateTime": str(AS_OF - timedelta(number // RESULTS_A_DAY))}
        bundle["entry"].append({"resource": original | changes})
    path = folder / f"record-{results}.json"
    path.write_text(json.dumps(bundle, separators=(",", ":")), "utf-8")
    return path


def criteria(count: int) -> str:
    lines = (f"- {wording.format(number + 1)}" for number, wording in enumerate(islice(cycle(CRITERIA), count)))
    return "Inclusion criteria:\n" + "\n".join(lines)


def protocol(folder: Path, count: int) -> Path:
    """Its id is P- and the count of its criteria."""
    path = folder / f"P-{count}.txt"
    path.write_text(f"Title: A long protocol\nConditions: Type 2 diabetes\n\n{criteria(count)}", "utf-8")
    return path


def paper(folder: Path, source: Path, pages: int) -> Path:
    original, longer, path = pypdfium2.PdfDocument(source), pypdfium2.PdfDocument.new(), folder / f"paper-{pages}.pdf"
    longer.import_pages(original, list(islice(cycle(range(len(original))), pages)))
    longer.save(path)
    return path
