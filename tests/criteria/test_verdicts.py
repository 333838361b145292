from pathlib import Path

import pytest
from charts import assessed

FILES = sorted(Path(__file__).parent.glob("verdicts*.txt"))
LINES = [line for file in FILES for line in file.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_verdict(line):
    place, criterion, patient, verdict = line.replace("\\n", "\n").split(" | ")
    heading = "Inclusion" if place[0] == "I" else "Exclusion"
    (judgement,) = assessed(f"{heading} Criteria:\n\n* {criterion}", patient, title=place[2:]).judgements
    assert judgement.verdict == verdict, judgement.detail()
