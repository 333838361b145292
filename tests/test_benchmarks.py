import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_the_speed_benchmark_starts_and_each_table_has_its_place():
    usage = subprocess.run([sys.executable, ROOT / "benchmarks/speed"], capture_output=True, text=True).stderr
    made = re.search(r"TABLE is one of ([\w, ]+)\.", usage)
    assert made, usage
    places = re.findall(r"^<!-- (\w+) -->$", (ROOT / "docs/performance.md").read_text("utf-8"), re.MULTILINE)
    assert made[1].split(", ") == places
