"""How long a standby process takes to serve a large project after its owner is killed with SIGKILL.

The clock starts when Kafka reports the consumer groups stable again, so it leaves out the wait for the
dead process's session to expire, which is shown on its own.
"""

from __future__ import annotations

import argparse
import asyncio
import time

import polars as pl

from benchmarks.speed import table, topics
from benchmarks.speed.inputs import Shape, crowd
from benchmarks.speed.rig import Rig, Service, is_quiet, servers

LABELS = 5_000_000
POLL_S = 0.1
PROBE = "after-the-kill"


def run(args: argparse.Namespace) -> None:
    fed = crowd(Shape(args.labels))
    with servers() as rig, Service(rig, prefix := rig.load(fed)) as first:
        first.await_repairs(fed)
        with Service(rig, prefix) as second:
            asyncio.run(_await_members(rig, second, 2))
            owner, standby = _await_owner(first, second, fed.tasks)
            moments = asyncio.run(_take_over(rig, prefix, owner, standby, fed.labels.tail(1)))
            _await_owner(standby, standby, fed.tasks + 1)
    killed, rebalanced, answered, repaired = *moments, time.monotonic()
    table.heading(
        "labels", "kill to rebalance s", "rebalance to first verdict s", "rebalance to last repair s"
    )
    spans = (rebalanced - killed, answered - rebalanced, repaired - rebalanced)
    table.row(f"{args.labels:,}", *(f"{seconds:.1f}" for seconds in spans))


def _await_owner(one: Service, other: Service, tasks: int) -> tuple[Service, Service]:
    """Wait until both are at rest, and put first the one that holds the project."""
    while True:
        seen = one.scrape(), other.scrape()
        if all(map(is_quiet, seen)) and tasks in (seen[0]["tasks"], seen[1]["tasks"]):
            return (one, other) if seen[0]["tasks"] == tasks else (other, one)
        time.sleep(POLL_S)


async def _take_over(
    rig: Rig, prefix: str, owner: Service, standby: Service, label: pl.DataFrame
) -> tuple[float, float, float]:
    async with topics.consumer(rig.kafka, f"{prefix}.verdicts", "latest") as reader:
        await topics.await_positions(reader)
        owner.kill()
        killed = time.monotonic()
        await topics.load(rig.kafka, f"{prefix}.labels", label.with_columns(task=pl.lit(PROBE)))
        rebalanced = await _await_members(rig, standby, 1)
        while not any(PROBE.encode() in body for body in await topics.bodies(reader)):
            standby.check()
        return killed, rebalanced, time.monotonic()


async def _await_members(rig: Rig, service: Service, count: int) -> float:
    """Return the moment at which every consumer group is stable with this many members."""
    async with topics.admin(rig.kafka) as admin:
        names = [name for name, _ in await admin.list_consumer_groups()]
        while True:
            service.check()
            replies = [await admin.describe_consumer_groups([name]) for name in names]
            groups = [group for (reply,) in replies for group in reply.to_object()["groups"]]
            if all(group["state"] == "Stable" and len(group["members"]) == count for group in groups):
                return time.monotonic()
            await asyncio.sleep(POLL_S)
