"""Whether CPU a label stays flat as a project grows or takes an awkward shape.

Each case is measured as `live` measures it, less start-up. The cases are sized from --labels.
"""

from __future__ import annotations

import argparse

from benchmarks.speed import live, table
from benchmarks.speed.inputs import Shape, crowd
from benchmarks.speed.rig import servers

LABELS = 1_000_000
CASES = ("5x", "20x", "workers", "task", "classes", "projects")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cases", nargs="*", choices=CASES, default=CASES, help="which to run")


def _cases(labels: int) -> dict[str, tuple[str, Shape]]:
    many = labels // 10
    return {
        "base": ("one project", Shape(labels)),
        "5x": ("one project", Shape(5 * labels)),
        "20x": ("one project", Shape(20 * labels)),
        "workers": (f"{many:,} workers", Shape(2 * labels, workers=many)),
        "task": (f"one task with {many:,} labels", Shape(2 * labels, workers=many, on_one_task=many)),
        "classes": ("100 classes", Shape(2 * labels, classes=100)),
        "projects": (f"{labels // 100:,} projects", Shape(2 * labels, projects=labels // 100)),
    }


def _measure(shape: Shape) -> live.Cost:
    fed = crowd(shape)
    with servers() as rig:
        return live.serve(rig, rig.load(fed), fed)


def run(args: argparse.Namespace) -> None:
    cases = _cases(args.labels)
    start_up = _measure(live.START_UP)
    table.heading("case", "labels", "wall s", "CPU s", "of it refits", "µs a label", "over the first row's")
    first = None
    for title, shape in (cases[name] for name in ("base", *args.cases)):
        cost = _measure(shape)
        each = cost.us_a_label(start_up)
        first = first or each
        table.row(
            title,
            f"{cost.labels:,}",
            f"{cost.wall_s:.1f}",
            f"{cost.cpu_s:.1f}",
            f"{cost.refit_cpu_s:.1f}",
            f"{each:.2f}",
            f"{each / first:.2f}",
        )
