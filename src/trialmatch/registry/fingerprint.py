"""Names everything that decides how criteria are compiled, so that a registry knows when it is out of date."""

import hashlib
from pathlib import Path

from trialmatch.rulebook import data_path, rules_fingerprint

_PACKAGE = Path(__file__).parent.parent
_READING_CODE = ("criteria/**/*.py", "text/**/*.py", "vocabulary/**/*.py", "registry/**/*.py")
_UNRELATED_DATA = {"demo", "evidence", "__pycache__"}
# Hashing whole models would cost more than a match does. A rebuilt one differs in its size or its opening tables.
_HEAD_BYTES = 1 << 17


def fingerprint() -> str:
    digest = hashlib.sha256(rules_fingerprint().encode())
    code = [path for pattern in _READING_CODE for path in _PACKAGE.glob(pattern)]
    for path in (*sorted(code), *sorted(_models())):
        with path.open("rb") as file:
            digest.update(f"{path.name} {path.stat().st_size} ".encode() + file.read(_HEAD_BYTES))
    return digest.hexdigest()[:16]


def _models() -> list[Path]:
    entries = [entry for entry in data_path("").iterdir() if entry.name not in _UNRELATED_DATA]
    return [path for entry in entries for path in (entry, *entry.rglob("*")) if path.is_file() and path.suffix != ".md"]
