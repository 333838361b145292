"""What a whole process costs."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil

SECONDS_BETWEEN_SAMPLES = 0.5
TRIALMATCH = (sys.executable, "-m", "trialmatch")


class Cost(NamedTuple):
    clock: float
    cpu: float  # workers included
    memory: float  # the most bytes that all its processes held at once


def duration(seconds: float) -> str:
    for unit, length in (("min", 60), ("s", 1)):
        if seconds >= 2 * length:
            return f"{seconds / length:.{int(seconds < 100 * length)}f} {unit}"
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def cost_of(*command: object) -> Cost:
    """Started from a small process of its own, since a child's peak memory starts from its parent's."""
    meter = subprocess.run([sys.executable, __file__, *map(str, command)], capture_output=True, text=True)
    if meter.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{meter.stderr}")
    return Cost(*json.loads(meter.stdout))


def typical(costs: list[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def cpu_seconds(job, *arguments, **options) -> float:
    start = time.process_time()
    job(*arguments, **options)
    return time.process_time() - start


def _sample_memory(process: psutil.Process, samples: list[int]) -> None:
    while True:
        time.sleep(SECONDS_BETWEEN_SAMPLES)
        with suppress(psutil.Error):
            samples.append(sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))


def _meter(command: list[str]) -> None:
    start, samples = time.perf_counter(), []
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    threading.Thread(target=_sample_memory, args=(process, samples), daemon=True).start()
    _, status, usage = os.wait4(process.pid, 0)
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps(Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, max([largest, *samples]))))
    sys.exit(bool(status))


if __name__ == "__main__":
    _meter(sys.argv[1:])
