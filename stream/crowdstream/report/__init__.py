"""The dashboard's page: empty for the live service, or as a report with a run's results inside it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from crowdstream.report import contents, page

if TYPE_CHECKING:
    from crowdstream.api import Engine


def render(engine: Engine) -> str:
    """One self-contained HTML page. Of a large run it holds a part, and says so."""
    return page.assemble(contents.collect(engine.projects())).html
