"""Memory of one live process that holds one large project.

The figures are the whole process's resident memory, interpreter and libraries included. Needs Linux.
"""

from __future__ import annotations

import argparse

from benchmarks.speed import table
from benchmarks.speed.inputs import Shape, crowd
from benchmarks.speed.rig import Service, servers

LABELS = 20_000_000


def run(args: argparse.Namespace) -> None:
    fed = crowd(Shape(args.labels))
    with servers() as rig, Service(rig, rig.load(fed)) as service:
        service.await_repairs(fed)
        table.heading("memory", "labels", "MB", "bytes a label")
        for name, field in (("at rest", "VmRSS"), ("at its peak", "VmHWM")):
            used = service.memory_bytes(field)
            table.row(name, f"{args.labels:,}", f"{used / 1e6:,.0f}", f"{used / args.labels:.1f}")
