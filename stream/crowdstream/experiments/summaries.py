"""Each experiment's main results beside the published ones, as Markdown for a terminal or the docs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from crowdstream.experiments import published
from crowdstream.experiments.intervals import COUNTS, METRICS, TRUTHS
from crowdstream.experiments.trial import Tables


def elice(tables: Tables) -> list[str]:
    cells = [
        f"{ours:.4f}" if paper is None else f"{ours:.4f} ({paper:.4f})"
        for ours, paper in tables["table1"].select("accuracy", "published").iter_rows()
    ]
    wide = (
        tables["table1"]
        .with_columns(cell=pl.Series(cells))
        .pivot("set", index=["band", "method"], values="cell")
    )
    header = ["bad workers", *wide.columns[1:]]
    return [_markdown("Accuracy, with the paper's in brackets:", header, wide.iter_rows())]


def intervals(tables: Tables) -> list[str]:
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
                ", ".join(str(row[count]) for count in COUNTS),
                f"{(paper[0] + paper[2]) / len(TRUTHS['Income94']):.3f}" if paper else "",
                f"{row['accuracy_mean']:.3f} ({row['accuracy_min']:.2f} to {row['accuracy_max']:.2f})",
            ]
        )
    header = ["correction", "method", "paper", "our first run", "paper's accuracy", "ours, all runs"]
    return _markdown(f"TP, FP, TN and FN on {confusion['set'][0]}, at a threshold of 0.6:", header, rows)


def _threshold_summary(thresholds: pl.DataFrame) -> str:
    shown = thresholds.filter((pl.col("threshold") * 100).round() % 10 == 0)
    wide = shown.pivot("method", index=["set", "threshold"], values="accuracy")
    rows = ([name, at, *(f"{value:.4f}" for value in values)] for name, at, *values in wide.iter_rows())
    return _markdown("Mean accuracy by confidence threshold:", wide.columns, rows)


def _lead(thresholds: pl.DataFrame) -> str:
    """Where `auto` stands against the better of the paper's two weighted methods."""
    rows = []
    for metric in METRICS:
        wide = thresholds.pivot("method", index=["set", "threshold"], values=metric)
        lead = wide.select(pl.col("auto") - pl.max_horizontal("wimv", "wpmp")).to_numpy().ravel().round(12)
        rows.append([metric, np.sum(lead > 0), np.sum(lead == 0), np.sum(lead < 0), f"{lead.min():+.5f}"])
    title = "Thresholds, over all data sets, by how auto compares with the better of wimv and wpmp:"
    return _markdown(title, ["metric", "above", "level", "below", "least lead"], rows)


def _markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = ("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)
    return "\n".join([title, "", *lines])
