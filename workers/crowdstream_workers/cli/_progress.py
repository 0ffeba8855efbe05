"""A progress bar on standard error, if that is a terminal."""

from __future__ import annotations

import sys
from typing import Any, Self


class Progress:
    def __init__(self) -> None:
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def stage(self, doing: str, total: int | None = None, unit: str | None = None) -> None:
        """Without a unit, it only says what is being done."""
        self._close()
        if sys.stderr.isatty():
            from tqdm import tqdm

            layout = None if unit else "{desc} ..."
            self._bar = tqdm(
                desc=doing, total=total, unit=unit or "", unit_scale=True, leave=False, bar_format=layout
            )

    def advance(self, amount: int) -> None:
        if self._bar is not None:
            self._bar.update(amount)

    def _close(self) -> None:
        if self._bar is not None:
            self._bar.close()
