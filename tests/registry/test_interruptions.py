"""Imports and syncs that are killed at seeded moments, and matching while one is under way."""

import random
import shutil
import signal
import subprocess
import sys
from datetime import date

import pytest
from ctgov_stand_in import standing_in
from doomed import killed_at
from studies import as_lines, nct, study

from trialmatch import Registry, read_patient
from trialmatch.cli import main
from trialmatch.registry.importing import import_paths
from trialmatch.rulebook import data_path

# Without criteria, so that no process has to load the tagger.
OLD = [study(number, criteria="", title="old") for number in (1, 2)]
NEW = [study(number, criteria="", title="new", updated="2026-02-01") for number in range(1, 6)]
BEFORE, AFTER = ["old"] * 2, ["new"] * 5


def titles(folder):
    patient = read_patient(data_path("demo/patients/diabetes.json"))
    return [match.title for match in Registry.open(folder).match(patient, date(2026, 6, 1))]


@pytest.fixture
def server():
    with standing_in() as server:
        server.studies = NEW
        yield server


@pytest.fixture
def registry(tmp_path):
    (tmp_path / "old").write_bytes(as_lines(*OLD))
    import_paths([tmp_path / "old"], tmp_path / "registry")
    return tmp_path / "registry"


@pytest.mark.parametrize("job", ["import", "sync"])
def test_a_kill_at_any_moment_leaves_all_or_nothing_and_the_next_run_finishes(job, registry, server, tmp_path):
    (tmp_path / "new").write_bytes(as_lines(*NEW))
    source = [str(tmp_path / "new")] if job == "import" else ["--ctgov-url", server.address, "--pause", "0"]

    def doomed(moment):
        folder = shutil.copytree(registry, tmp_path / f"killed-at-{moment}")
        return folder, killed_at(moment, job, *source, "--registry", folder)

    touches = int(doomed(0)[1].stdout.split()[-1])
    seen = []
    for moment in (*random.Random(job).sample(range(1, touches), 4), touches):
        folder, killed = doomed(moment)
        assert killed.returncode == -signal.SIGKILL
        seen.append(titles(folder))
        assert main([job, *source, "--registry", str(folder)]) == 0
        assert titles(folder) == AFTER
    assert set(map(tuple, seen)) == {tuple(BEFORE), tuple(AFTER)}


def test_matching_goes_on_during_a_sync(registry, server):
    opened_before, seen = Registry.open(registry), set()
    arguments = ["sync", "--ctgov-url", server.address, "--pause", "0.05", "--registry", registry]
    with subprocess.Popen([sys.executable, "-m", "trialmatch", *arguments]) as sync:
        while sync.poll() is None:
            seen.add(tuple(titles(registry)))
    assert (sync.returncode, titles(registry)) == (0, AFTER)
    assert seen - {tuple(AFTER)} == {tuple(BEFORE)}
    assert opened_before.store.trial(nct(1)).title == "old"
