"""CPU a label on the live path, beside stream processors that only keep a running mean a task.

Each reads the same topic, loaded beforehand with one JSON label a message, and is stopped when its last
result is out. Start-up is what the same program spends on 1,000 labels. Kafka's and Redis's own CPU is
not counted for anyone.
"""

from __future__ import annotations

import argparse
import asyncio
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks import peers
from benchmarks.speed import table, topics
from benchmarks.speed.inputs import Input, Shape, crowd
from benchmarks.speed.rig import Child, Rig, Service, servers

LABELS = 2_000_000
START_UP = Shape(1_000)
RIVALS = {"pathway": "Pathway", "quixstreams": "Quix Streams", "faust": "Faust an event, with Redis"}


@dataclass(frozen=True)
class Cost:
    labels: int
    cpu_s: float
    wall_s: float
    refits: float = 0
    refit_cpu_s: float = 0

    def us_a_label(self, start_up: Cost | None = None) -> float:
        if start_up is None:
            return 1e6 * self.cpu_s / self.labels
        return 1e6 * (self.cpu_s - start_up.cpu_s) / (self.labels - start_up.labels)


class Mean(msgspec.Struct, gc=False):
    task: str
    count: int
    mean: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peers", nargs="*", choices=RIVALS, default=list(RIVALS), help="which to run")
    parser.add_argument("--faust-labels", type=int, default=60_000, help="fewer, for the slowest peer")


def run(args: argparse.Namespace) -> None:
    few, many = crowd(START_UP), crowd(Shape(args.labels))
    with servers() as rig:
        small, large = rig.load(few), rig.load(many)
        ours = serve(rig, large, many), serve(rig, small, few)
        table.heading(
            "processor",
            "labels",
            "wall s",
            "CPU s",
            "labels a CPU-second",
            "µs a label",
            "over crowdstream's",
            "µs less start-up",
            "over crowdstream's",
        )
        _report("crowdstream", *ours, *ours)
        for name in args.peers:
            fed = crowd(Shape(min(args.labels, args.faust_labels))) if name == "faust" else many
            prefix = large if fed is many else rig.load(fed)
            _report(RIVALS[name], _rival(rig, name, prefix, fed), _rival(rig, name, small, few), *ours)
    print(f"\nOf crowdstream's CPU, {ours[0].refit_cpu_s:.1f} s went on {ours[0].refits:.0f} refits.")


def serve(rig: Rig, prefix: str, fed: Input) -> Cost:
    with Service(rig, prefix) as service:
        seen = service.await_repairs(fed)
        refits = seen["refit_seconds_count"], seen["refit_seconds_sum"]
        return Cost(len(fed.labels), service.cpu_s(), time.monotonic() - service.started, *refits)


def _rival(rig: Rig, name: str, prefix: str, fed: Input) -> Cost:
    python = sys.executable if name == "faust" else peers.python(name)
    script = Path(__file__).with_name("rivals") / f"{name}_mean.py"
    output = f"{prefix}.{name}"
    asyncio.run(topics.create(rig.kafka, output))
    with Child(rig, [python, script, rig.kafka, f"{prefix}.labels", output, rig.redis]) as child:
        asyncio.run(_await_means(rig, child, output, len(fed.labels)))
        return Cost(len(fed.labels), child.cpu_s(), time.monotonic() - child.started)


async def _await_means(rig: Rig, child: Child, topic: str, labels: int) -> None:
    """Return once the means in the topic account for every label."""
    decode = msgspec.json.Decoder(Mean).decode
    counts: dict[str, int] = {}
    async with topics.consumer(rig.kafka, topic, "earliest") as reader:
        while labels > 0:
            child.check()
            for mean in map(decode, await topics.bodies(reader)):
                if (more := mean.count - counts.get(mean.task, 0)) > 0:
                    counts[mean.task] = mean.count
                    labels -= more


def _report(name: str, cost: Cost, start_up: Cost, ours: Cost, our_start_up: Cost) -> None:
    whole, net = cost.us_a_label(), cost.us_a_label(start_up)
    table.row(
        name,
        f"{cost.labels:,}",
        f"{cost.wall_s:.1f}",
        f"{cost.cpu_s:.1f}",
        f"{cost.labels / cost.cpu_s:,.0f}",
        f"{whole:.2f}",
        f"{whole / ours.us_a_label():.2f}",
        f"{net:.2f}",
        f"{net / ours.us_a_label(our_start_up):.2f}",
    )
