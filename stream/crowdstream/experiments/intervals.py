"""Spurling, Hu, Zhan and Sheng, section V: ten workers from a pool, chosen by their confidence on gold."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from crowdstream.api import Engine
from crowdstream.crowd import NO_CLASS, Floats, Ints
from crowdstream.errors import CrowdstreamError
from crowdstream.experiments import markdown, published
from crowdstream.experiments.pool import GOLD_QUESTIONS, Workers
from crowdstream.experiments.trial import Job, Plan, Row, Tables

PAPER_METHODS = ["mv", "imv", "pmp", "wimv", "wpmp"]
METRICS = ["recall", "precision", "accuracy", "f1"]
PANEL_WORKERS = 10
RUNS = 40
THRESHOLDS = range(25, 96)
"""In hundredths. Nearly the whole pool reaches the first, and about a fourteenth of it the last."""
CONFUSION_THRESHOLD = 60
MAX_TRUTH_TASKS = 20_000

TRUTHS: dict[str, Ints] = {
    "Income94": np.repeat([1, 0], [80, 100]),
    "car": np.repeat([1, 0], [1210, 384 + 69 + 65]),
}
"""The paper takes only the true classes from its data sets. On car, the largest class is yes."""

_COUNTS = ["tp", "fp", "tn", "fn"]


def read_truth(path: Path) -> dict[str, Ints]:
    """A file of `task` and `label`. Yes is class "1" if the classes are 0 and 1, and else the largest."""
    engine = Engine("mv")
    if rejected := engine.feed_gold(path):
        raise CrowdstreamError(f"{path}, line {rejected[0].get('line', '?')}: {rejected[0]['reason']}")
    labels = np.array([verdict["label"] for verdict in engine.verdicts() if verdict["status"] == "gold"])
    classes, sizes = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        raise CrowdstreamError(f"{path} must give the true label of tasks in at least two classes")
    if len(labels) > MAX_TRUTH_TASKS:
        raise CrowdstreamError(
            f"{path} has {len(labels):,} tasks; give a sample of at most {MAX_TRUTH_TASKS:,}"
        )
    yes = "1" if classes.tolist() == ["0", "1"] else classes[sizes.argmax()]
    return {path.stem: (labels == yes).astype(int)}


def run(plan: Plan, truths: dict[str, Ints] = TRUTHS) -> Tables:
    pool = Workers.draw(plan.generator())
    figures = pool.figures()
    jobs = partial(_jobs, plan, pool, figures["gold_confidence"].to_numpy())
    thresholds = THRESHOLDS[5::30] if plan.quick else THRESHOLDS
    sweep = [job for name in truths for at in thresholds for job in jobs(name, truths[name], at, [True])]
    single = jobs(*next(iter(truths.items())), CONFUSION_THRESHOLD, [False, True])
    return {
        "pool": figures,
        "confusion": _first_run(with_metrics(plan.table("Tables I and II", single))),
        "thresholds": with_metrics(plan.table("Figs. 3 to 10", sweep))
        .group_by("set", "threshold", "method", maintain_order=True)
        .agg(pl.col(METRICS).mean(), runs=pl.len()),
    }


def _jobs(
    plan: Plan,
    pool: Workers,
    confidence: Floats,
    name: str,
    truth: Ints,
    threshold: int,
    corrections: list[bool],
) -> list[Job]:
    """One job a run. Every data set gets the same workers in the same run, as in the paper.

    Should fewer than ten workers reach the threshold, the ten most confident stand in.
    """
    jobs: list[Job] = []
    ranked = np.argsort(-confidence, kind="stable")
    eligible = ranked[: max(np.count_nonzero(confidence >= threshold / 100), PANEL_WORKERS)]
    for run in range(2 if plan.quick else RUNS):
        rng = plan.generator(threshold, run)
        panel = pool.only(rng.choice(eligible, PANEL_WORKERS, replace=False))
        place = {"set": name, "threshold": threshold / 100, "run": run}
        jobs.append(partial(_trial, place, panel, truth, corrections, rng))
    return jobs


def _trial(
    place: Row, panel: Workers, truth: Ints, corrections: list[bool], rng: np.random.Generator
) -> list[Row]:
    trial = panel.trial(truth, rng)
    variants: list[tuple[str, bool | None]] = [(name, on) for on in corrections for name in PAPER_METHODS]
    return [
        {**place, "correction": on, "method": name, **confusion(trial.labels(name, correction=on), truth)}
        for name, on in [*variants, ("auto", None)]
    ]


def confusion(labels: Ints, truth: Ints) -> Row:
    found = labels[GOLD_QUESTIONS:]
    cells = {"tp": (1, 1), "fp": (1, 0), "tn": (0, 0), "fn": (0, 1)}
    counts = {name: int(np.sum((found == said) & (truth == true))) for name, (said, true) in cells.items()}
    return {**counts, "ties": int(np.sum(found == NO_CLASS)), "positives": int(truth.sum())}


def with_metrics(trials: pl.DataFrame) -> pl.DataFrame:
    """A tie is a miss: it lowers recall and accuracy. Precision is 0 if nothing was called yes."""
    tp, fp, tn, positives = map(pl.col, ["tp", "fp", "tn", "positives"])
    return trials.with_columns(
        recall=tp / positives,
        precision=tp / (tp + fp).clip(1),
        accuracy=(tp + tn) / pl.sum_horizontal(*_COUNTS, "ties"),
        f1=2 * tp / (tp + fp + positives),
    )


def _first_run(trials: pl.DataFrame) -> pl.DataFrame:
    """The paper prints a single run. The range and mean over all runs show how much luck is in that."""
    accuracy = pl.col("accuracy")
    return trials.group_by("set", "correction", "method", maintain_order=True).agg(
        pl.col(*_COUNTS, "ties", "accuracy").first(),
        accuracy_min=accuracy.min(),
        accuracy_mean=accuracy.mean(),
        accuracy_max=accuracy.max(),
    )


def summary(tables: Tables) -> list[str]:
    return [
        _confusion_summary(tables["confusion"]),
        _threshold_summary(tables["thresholds"]),
        _lead(tables["thresholds"]),
    ]


def _confusion_summary(confusion: pl.DataFrame) -> str:
    rows = []
    for row in confusion.iter_rows(named=True):
        paper = (
            published.CONFUSION.get((row["correction"], row["method"])) if row["set"] == "Income94" else None
        )
        rows.append(
            [
                {False: "off", True: "on", None: ""}[row["correction"]],
                row["method"],
                ", ".join(map(str, paper or [])),
                ", ".join(str(row[count]) for count in _COUNTS),
                f"{(paper[0] + paper[2]) / len(TRUTHS['Income94']):.3f}" if paper else "",
                f"{row['accuracy_mean']:.3f} ({row['accuracy_min']:.2f} to {row['accuracy_max']:.2f})",
            ]
        )
    header = ["correction", "method", "paper", "our first run", "paper's accuracy", "ours, all runs"]
    return markdown.table(f"TP, FP, TN and FN on {confusion['set'][0]}, at a threshold of 0.6:", header, rows)


def _threshold_summary(thresholds: pl.DataFrame) -> str:
    shown = thresholds.filter((pl.col("threshold") * 100).round() % 10 == 0)
    wide = shown.pivot("method", index=["set", "threshold"], values="accuracy")
    rows = ([name, at, *(f"{value:.4f}" for value in values)] for name, at, *values in wide.iter_rows())
    return markdown.table("Mean accuracy by confidence threshold:", wide.columns, rows)


def _lead(thresholds: pl.DataFrame) -> str:
    """Where `auto` stands against the better of the paper's two weighted methods."""
    rows = []
    for metric in METRICS:
        wide = thresholds.pivot("method", index=["set", "threshold"], values=metric)
        lead = wide.select(pl.col("auto") - pl.max_horizontal("wimv", "wpmp")).to_numpy().ravel().round(12)
        rows.append([metric, np.sum(lead > 0), np.sum(lead == 0), np.sum(lead < 0), f"{lead.min():+.5f}"])
    title = "Thresholds, over all data sets, by how auto compares with the better of wimv and wpmp:"
    return markdown.table(title, ["metric", "above", "level", "below", "least lead"], rows)
