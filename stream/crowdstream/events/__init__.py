"""From what users send to checked events.

Every source (Kafka, HTTP, files, Python objects) becomes a `Table`, and `check` turns a table into events
and rejections. Nothing else decides what is valid.
"""

from __future__ import annotations

from crowdstream.events.gold import check_gold
from crowdstream.events.labels import check_labels
from crowdstream.events.order import Stamper
from crowdstream.events.table import Rejection, Table
from crowdstream.events.types import Events


def check(table: Table, stamper: Stamper) -> tuple[Events, list[Rejection]]:
    """Each row of the table is in the events or in the rejections."""
    if table.stream == "gold":
        gold, rejected = check_gold(table, stamper)
        return Events(gold=gold), table.rejected + rejected
    labels, rejected = check_labels(table, stamper)
    return Events(labels), table.rejected + rejected
