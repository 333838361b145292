"""The layout of a trial's criteria text, before any of it is understood."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Item:
    """One list item or paragraph: unescaped, unwrapped, without its bullet, and with its sub-items."""

    text: str
    children: tuple["Item", ...] = ()


@dataclass(frozen=True)
class Block:
    """The items under one heading. Each is a criterion."""

    section: Literal["inclusion", "exclusion"]
    heading: str  # every heading line since the previous block, in the trial's words; may name a cohort
    items: tuple[Item, ...]
