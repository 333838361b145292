"""`trialmatch import`: a whole registry, the same files again, and one more protocol."""

from collections.abc import Iterator

import made_up
from bench import Bench, Row
from cost import TRIALMATCH, cost_of, duration, size

from trialmatch.registry.store import Store


def table(bench: Bench) -> Iterator[Row]:
    yield "trials", "job", "clock", "CPU", "memory", "on disk"
    protocol = made_up.protocol(bench.work, 50)
    sources = {bench.registry(): bench.shared / "data/registry", bench.large_registry(): bench.varied_trials()}
    for registry, source in sources.items():
        store, importing = Store.open(registry), (*TRIALMATCH, "import", "--registry", bench.copy_of(registry))
        stored = size(sum(path.stat().st_size for path in store.edition.rglob("*")))
        for job, cost, on_disk in (
            ("first import", bench.import_cost(registry), stored),
            ("the same files again", cost_of(*importing, source), ""),
            ("one more protocol", cost_of(*importing, protocol), ""),
        ):
            yield f"{len(store):,}", job, duration(cost.clock), duration(cost.cpu), size(cost.memory), on_disk
