"""The source being read: what messages call it, and how its rows are placed."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

from crowdstream.errors import CrowdstreamError
from crowdstream.events.table import Code, Place, Rejection, Stream
from crowdstream.files.options import ReadOptions

TABLE_ROWS = 250_000
BLOCK_CHARACTERS = 4 << 20
"""Text is parsed in blocks of about this size."""

log = logging.getLogger("crowdstream.files")
"""Says what a file was taken for (info) and what was assumed about it (warning)."""


@dataclass
class Origin:
    name: str
    stream: Stream
    options: ReadOptions
    is_file: bool = True
    unit: str = "line"
    rejected: list[Rejection] = field(default_factory=list)
    """Input that made no row, waiting to leave with the next table."""

    def place(self, number: int) -> Place:
        return {"file": self.name, self.unit: int(number)} if self.is_file else {self.unit: int(number)}

    def reject(self, number: int, reason: str, code: Code = "unreadable") -> None:
        self.rejected.append(Rejection(self.place(number), code, reason))

    def error(self, problem: str, number: int | None = None) -> CrowdstreamError:
        where = self.name if number is None else f"{self.name}, {self.unit} {number}"
        return CrowdstreamError(f"{where}: {problem}")

    def warn(self, assumption: str) -> None:
        log.warning("%s: %s", self.name, assumption)


def listed(names: Iterable[str], most: int = 200) -> str:
    """Names from a file, fit for a message: quoted, with control characters escaped, and not too many."""
    every = list(names)
    shown = ", ".join(repr(name if len(name) <= 60 else f"{name[:57]}...") for name in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"
