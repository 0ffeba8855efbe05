"""Time from a label going in to its verdict coming out, under a steady feed into a large project.

It is measured from outside: from the moment a label was due to be sent until a `read_committed` consumer
has a verdict that counts it. A small project is fed alongside, and new gold arrives part of the way through.
"""

from __future__ import annotations

import argparse
import asyncio
import gc
import io
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from benchmarks.speed import table, topics
from benchmarks.speed.inputs import Input, Shape, crowd
from benchmarks.speed.rig import SCRAPE_EVERY_S, Rig, Service, is_quiet, servers

LABELS = 2_000_000
TICK_S = 0.005
SMALL_PROJECT_EVERY = 1_000
NEW_GOLD_SHARE = 0.005

Tick = tuple[float, str, list[tuple[int, topics.Messages]]]


@dataclass
class Watched:
    """Times are seconds since the feed began."""

    fetches: list[tuple[float, list[bytes]]] = field(default_factory=list)
    scrapes: list[tuple[float, dict[str, float]]] = field(default_factory=list)
    acknowledged_s: list[float] = field(default_factory=list)
    start: float = field(default_factory=time.monotonic)

    def now(self) -> float:
        return time.monotonic() - self.start


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rate", type=int, default=10_000, help="labels a second")
    parser.add_argument("--seconds", type=int, default=60, help="how long the feed lasts")


def run(args: argparse.Namespace) -> None:
    whole = crowd(Shape(args.labels + args.rate * args.seconds))
    past = Input(whole.labels.head(args.labels), whole.gold, whole.truth)
    plan = _plan(whole.labels, args.labels, args.rate)
    gold = whole.truth.join(past.labels, on="task", how="semi").sample(fraction=NEW_GOLD_SHARE, seed=0)
    gold_at = args.seconds / 4
    with servers() as rig, Service(rig, prefix := rig.load(past)) as service:
        before = service.await_repairs(past)
        cpu_before = service.cpu_s()
        watched = asyncio.run(_drive(rig, prefix, service, plan, gold, gold_at))
        cores = (service.cpu_s() - cpu_before) / watched.now()
    _report(_delays(plan, watched))
    repair_s = _repair_s(watched, gold_at, in_flight=args.rate // 10)
    refits = watched.scrapes[-1][1]["refit_seconds_count"] - before["refit_seconds_count"]
    print(f"\nThe feed was {args.rate:,} labels a second, on top of {args.labels:,}.")
    print(f"Getting it into Kafka took {1000 * np.quantile(watched.acknowledged_s, 0.99):.0f} ms at p99.")
    print(f"The service made {refits:.0f} refits during it, and used {cores:.2f} of a core.")
    print(f"The repairs for {len(gold):,} new gold answers were out within {repair_s:.1f} s.")


def _plan(labels: pl.DataFrame, past: int, rate: int) -> pl.DataFrame:
    """The labels to feed, each with when it is `due` and the count of `labels` its verdict must reach."""
    row = pl.int_range(pl.len()) - past
    small = (row >= 0) & (row % SMALL_PROJECT_EVERY == 0)
    return (
        labels.with_columns(
            project=pl.when(small).then(pl.lit("small")).otherwise(pl.lit("default")),
            due=(row / rate / TICK_S).floor() * TICK_S,
        )
        .with_columns(labels=pl.int_range(1, pl.len() + 1).over("project", "task"))
        .slice(past)
    )


async def _drive(
    rig: Rig, prefix: str, service: Service, plan: pl.DataFrame, gold: pl.DataFrame, gold_at: float
) -> Watched:
    ticks = [
        (part["due"][0], f"{prefix}.labels", list(topics.encode(part.drop("due", "labels"))))
        for part in plan.partition_by("due")
    ]
    ticks.append((gold_at, f"{prefix}.gold", list(topics.encode(gold.with_columns(kind=pl.lit("audit"))))))
    gc.freeze()
    async with (
        topics.producer(rig.kafka) as sender,
        topics.consumer(rig.kafka, f"{prefix}.verdicts", "latest") as reader,
    ):
        await topics.await_positions(reader)
        watched = Watched()
        watchers = [asyncio.create_task(job) for job in (_read(reader, watched), _scrape(service, watched))]
        await _feed(sender, deque(sorted(ticks, key=lambda tick: tick[0])), watched)
        await asyncio.sleep(4 * SCRAPE_EVERY_S)
        while not is_quiet(watched.scrapes[-1][1]):
            service.check()
            await asyncio.sleep(SCRAPE_EVERY_S)
        for watcher in watchers:
            watcher.cancel()
    return watched


async def _feed(sender: AIOKafkaProducer, ticks: deque[Tick], watched: Watched) -> None:
    """Like any producer, it sends together whatever fell due while its last request was in flight."""
    while ticks:
        await asyncio.sleep((oldest := ticks[0][0]) - watched.now())
        due: defaultdict[tuple[str, int], list[tuple[bytes, bytes]]] = defaultdict(list)
        while ticks and ticks[0][0] <= max(oldest, watched.now()):
            _, topic, parts = ticks.popleft()
            for partition, messages in parts:
                due[topic, partition] += messages
        await topics.send(sender, due)
        watched.acknowledged_s.append(watched.now() - oldest)


async def _read(reader: AIOKafkaConsumer, watched: Watched) -> None:
    while True:
        if bodies := await topics.bodies(reader):
            watched.fetches.append((watched.now(), bodies))


async def _scrape(service: Service, watched: Watched) -> None:
    while True:
        if seen := await asyncio.to_thread(service.scrape):
            watched.scrapes.append((watched.now(), seen))
        await asyncio.sleep(SCRAPE_EVERY_S)


def _delays(plan: pl.DataFrame, watched: Watched) -> pl.DataFrame:
    """A label whose verdict never came has an infinite delay."""
    moments, fetches = zip(*watched.fetches, strict=True)
    lines = io.BytesIO(b"\n".join(body for bodies in fetches for body in bodies))
    verdicts = pl.read_ndjson(lines, schema={"project": pl.String, "task": pl.String, "labels": pl.Int64})
    first_seen = (
        verdicts.with_columns(seen=np.repeat(moments, [len(bodies) for bodies in fetches]))
        .group_by("project", "task", "labels")
        .agg(pl.col("seen").min())
        .sort("labels")
    )
    matched = plan.sort("labels").join_asof(
        first_seen, on="labels", by=["project", "task"], strategy="forward", check_sortedness=False
    )
    return matched.select("project", "due", ms=((pl.col("seen") - pl.col("due")) * 1000).fill_null(np.inf))


def _report(delays: pl.DataFrame) -> None:
    seconds = delays.with_columns(pl.col("due").floor()).partition_by("due")
    table.heading("which labels", "how many", "median ms", "p99 ms", "worst ms")
    for name, rows in (
        ("all", delays),
        ("those of the worst second", max(seconds, key=lambda rows: rows["ms"].quantile(0.99) or 0)),
        ("the small project's", delays.filter(project="small")),
    ):
        table.row(name, f"{len(rows):,}", *(f"{rows['ms'].quantile(q):.0f}" for q in (0.5, 0.99, 1)))


def _repair_s(watched: Watched, gold_at: float, in_flight: int) -> float:
    """Until nothing as old as the gold still waits for a refit, and the backlog of verdicts has drained.

    Under a feed the backlog never reaches 0, because it counts the commit in progress: `in_flight` allows
    for that.
    """
    applied_by = gold_at + 2 * SCRAPE_EVERY_S
    return next(
        moment - gold_at
        for moment, seen in watched.scrapes
        if moment - seen["repair_age_seconds"] > applied_by and seen["repair_backlog_verdicts"] <= in_flight
    )
