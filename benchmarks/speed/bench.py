"""The large inputs that several tables share. Each is made once, and kept in the work folder."""

import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from cost import TRIALMATCH, Cost, cost_of
from varied_trials import write_copies

from trialmatch.registry.store import Store

Row = tuple[str, ...]

AS_OF = date(2026, 6, 1)  # of the cohorts and the demo
SYNTHEA_AS_OF = date(2019, 12, 31)
PORTFOLIO = 200


@dataclass(frozen=True)
class Bench:
    shared: Path
    work: Path

    def registry(self) -> Path:
        return self._imported("registry", lambda: self.shared / "data/registry")

    def registry_with_papers(self) -> Path:
        return self._imported("registry-with-papers", lambda: self.shared / "data/evidence/pubmed_xml", self.registry)

    def large_registry(self) -> Path:
        return self._imported("large-registry", self.varied_trials)

    def varied_trials(self) -> Path:
        return self._made("varied-trials", lambda folder: write_copies(self.shared / "data/registry", 10, folder))

    def import_cost(self, registry: Path) -> Cost:
        return Cost(*json.loads(registry.with_suffix(".json").read_text()))

    def bundles(self) -> list[Path]:
        unpack = partial(shutil.unpack_archive, self.shared / "data/patients/synthea-r4.tar.xz")
        return sorted(self._made("synthea", unpack).rglob("*_*.json"))

    def cohort(self, patients: int, *form: str) -> Path:
        """`form` is `bundles` or `bulk`, and perhaps `gzip`."""
        maker = sys.executable, self.shared / "tools/make-cohort", str(patients)
        return self._made(f"{'-'.join(form)}-{patients}", lambda out: subprocess.run([*maker, out, *form], check=True))

    def portfolio(self) -> Path:
        path = self.work / "portfolio.txt"
        path.write_text("\n".join(random.Random(0).sample(Store.open(self.registry()).ids(), PORTFOLIO)))
        return path

    def peer(self, *packages: str) -> Path:
        """The Python of an environment that has these."""

        def install(folder: Path) -> None:
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True)

        return self._made("peer", install) / "bin/python"

    def scratch(self, name: str) -> Path:
        """A path at which there is nothing."""
        path = self.work / "scratch" / name
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def copy_of(self, registry: Path) -> Path:
        # An edition's files are never changed, so links are as good as copies.
        return shutil.copytree(registry, self.scratch("registry"), copy_function=os.link)

    def _imported(self, name: str, source: Callable[[], Path], base: Callable[[], Path] | None = None) -> Path:
        def fill(folder: Path) -> None:
            if base:
                shutil.copytree(base(), folder)
            cost = cost_of(*TRIALMATCH, "import", source(), "--registry", folder)
            (self.work / f"{name}.json").write_text(json.dumps(cost))

        return self._made(name, fill)

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.work / name
        if not path.exists():
            make(unfinished := self.scratch(f"making-{name}"))
            unfinished.rename(path)
        return path
