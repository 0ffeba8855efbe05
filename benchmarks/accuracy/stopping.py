"""What is saved, and lost, by buying labels only for tasks that still need them."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from benchmarks.accuracy.jobs import Job, mean_row, show
from crowdstream import Engine

LEAST_OVERLAP = 8
DEFAULT_CAP = 9
NO_CAP = 1_000


def report_stopping(jobs: list[Job], orders: int) -> None:
    rows = []
    for job in jobs:
        if job.overlap >= LEAST_OVERLAP:
            vote = job.run("mv").accuracy
            runs = [
                [job.name, vote, *stop_early(job, DEFAULT_CAP, seed), *stop_early(job, NO_CAP, seed)]
                for seed in range(orders)
            ]
            rows.append([*mean_row(job.name, runs), f"{job.overlap:.0f}"])
    header = ["set", "mv, all labels", "auto", "labels used", "no cap: auto", "no cap: labels used"]
    title = f"Accuracy (%) when only open tasks get labels, and labels used (%), over {orders} label orders"
    if rows:
        show(title, [*header, "labels a task"], [*rows, mean_row("**mean**", rows)])


def stop_early(job: Job, cap: int, seed: int) -> list[Any]:
    """(accuracy, share of labels used). In each round, every open task gets more of its labels.

    They come in random order. Gold questions get labels up to the default cap, and those count as used.
    """
    labels = job.labels.drop("time", strict=False).unique(
        ["task", "worker"], keep="last", maintain_order=True
    )
    waiting = labels[np.random.default_rng(seed).permutation(labels.height)]
    engine = Engine()
    engine.feed_gold([*job.gold.to_dicts(), {"settings": {"max_labels": cap}}])
    wanted, rounds = labels["task"].unique(), 0
    while True:
        # Later rounds bring a tenth more each, which keeps the number of refits small.
        turn = pl.col("task").is_in(wanted.to_list()) & (pl.int_range(pl.len()).over("task") <= rounds // 10)
        bought, waiting = waiting.filter(turn), waiting.filter(~turn)
        if bought.is_empty():
            break
        engine.feed(bought)
        verdicts, rounds = engine.verdicts(frame="polars"), rounds + 1
        statuses = ["open", "gold"] if rounds < DEFAULT_CAP else ["open"]
        wanted = verdicts.filter(pl.col("status").cast(pl.String).is_in(statuses))["task"]
    return [job.mark(verdicts).accuracy, 1 - waiting.height / labels.height]
