"""Markdown tables, printed a row at a time so that a long run shows what it has so far."""

from __future__ import annotations


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))
