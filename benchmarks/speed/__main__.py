"""Measures speed, and rewrites the tables of docs/performance.md.

usage: python benchmarks/speed SHARED WORK [TABLE...]

SHARED is the folder of public data. WORK keeps the cohorts and registries that are made on the way, about 20 GB.
A registry that is there is used again, with the time that its import took; delete it to time the import anew.
"""

import re
import sys
from pathlib import Path

import cohorts
import cql
import growth
import importing
import one_patient
import papers
import records
import workspace
from bench import Bench

PAGE = Path(__file__).resolve().parents[2] / "docs/performance.md"
TABLES = {
    "import": importing.table,
    "command": one_patient.command_table,
    "library": one_patient.library_table,
    "records": records.table,
    "growth": growth.table,
    "screening": cohorts.table,
    "scale": cohorts.scale_table,
    "cql": cql.table,
    "workspace": workspace.table,
    "papers": papers.table,
}


def rewrite(name: str, bench: Bench) -> None:
    """Each table stands under a comment that names it."""
    lines = []
    for row in TABLES[name](bench):
        lines.append(f"| {' | '.join(row)} |\n")
        print(lines[-1], end="", flush=True)
    lines.insert(1, "|---" * len(row) + "|\n")
    page, found = re.subn(
        rf"(<!-- {name} -->\n)(\|.*\n)*", lambda old: old[1] + "".join(lines), PAGE.read_text("utf-8")
    )
    if not found:
        sys.exit(f"{PAGE}: no place for the table {name}")
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 3 or set(sys.argv[3:]) - TABLES.keys():
        sys.exit(
            f"{__doc__}\nTABLE is one of {', '.join(TABLES)}. Default: all, which takes about three hours on two cores."
        )
    bench = Bench(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
    for name in sys.argv[3:] or TABLES:
        rewrite(name, bench)
