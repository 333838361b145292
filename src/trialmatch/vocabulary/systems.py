"""Recognises code systems under the many addresses that vendors give them."""

import re
from functools import cache, lru_cache
from typing import Literal

from trialmatch.rulebook import compiled, load_rules

System = Literal["icd10pcs", "icd9proc", "icd10", "icd9", "snomed", "ndc", "rxnorm", "cvx", "mesh"]

_LONGEST_ADDRESS = 300


@lru_cache(maxsize=1024)
def system_name(system: str) -> str:
    """A short name for a well-known system; any other keeps its address."""
    address = system.strip().lower()
    return next(
        (name for name, pattern in _patterns().items() if pattern.search(address, 0, _LONGEST_ADDRESS)), address
    )


def is_standard(system: str) -> bool:
    return system_name(system) in _patterns()


@cache
def _patterns() -> dict[System, re.Pattern[str]]:
    systems = load_rules("systems.toml", dict[System, list[str]])
    return {name: compiled("|".join(addresses), "systems.toml") for name, addresses in systems.items()}
