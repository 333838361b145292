import random
import signal
from contextlib import suppress

from cohorts import TRIALS, as_bulk, random_cohort
from doomed import killed_at

from trialmatch.cli import main
from trialmatch.errors import TrialmatchError
from trialmatch.screening.run import Run


def reports(folder):
    """The manifest names the folder, and so differs."""
    assert Run.open(folder).pairs().size
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.csv")}


def test_a_kill_at_any_moment_leaves_no_half_run_and_the_next_finishes(request_for, tmp_path):
    request = request_for(as_bulk(random_cohort(3, 20), 2))
    (tmp_path / "ours.txt").write_text("\n".join(TRIALS))
    command = ["screen", *request.sources, "--trials", tmp_path / "ours.txt", "--registry", request.registry]
    command += ["--as-of", request.as_of, "--workers", 1, "--out"]
    moments = int(killed_at(0, *command, request.out).stdout.split()[-1])
    for moment in random.Random("screen").sample(range(1, moments + 1), 5):
        out = tmp_path / f"killed-at-{moment}"
        assert killed_at(moment, *command, out).returncode == -signal.SIGKILL
        is_finished = False
        with suppress(TrialmatchError):
            is_finished = Run.open(out) is not None
        assert is_finished or main([*map(str, command), str(out)]) == 0
        assert reports(out) == reports(request.out)
