"""CPU of a live process that holds a project and has nothing to do."""

from __future__ import annotations

import argparse
import time

from benchmarks.speed import table
from benchmarks.speed.inputs import Shape, crowd
from benchmarks.speed.rig import Service, servers

LABELS = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--projects", type=int, default=1, help="how many projects share the labels")
    parser.add_argument("--seconds", type=float, default=60, help="how long to watch")


def run(args: argparse.Namespace) -> None:
    fed = crowd(Shape(args.labels, projects=args.projects))
    with servers() as rig, Service(rig, rig.load(fed)) as service:
        service.await_repairs(fed)
        before = service.cpu_s()
        time.sleep(args.seconds)
        service.check()
        used = service.cpu_s() - before
    table.heading("labels held", "projects", "watched s", "CPU s", "share of a core")
    table.row(
        f"{args.labels:,}",
        f"{args.projects:,}",
        f"{args.seconds:g}",
        f"{used:.2f}",
        f"{used / args.seconds:.2%}",
    )
