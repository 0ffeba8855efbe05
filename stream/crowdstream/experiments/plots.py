"""The experiments' figures, drawn from their tables. No display or pyplot state is involved."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crowdstream.experiments.trial import Tables

Figures = Iterator[tuple[str, Figure]]

# Okabe and Ito's colours. The dashes keep lines that coincide apart, and work without colour.
_STYLES = [
    ("#999999", "-"),
    ("#E69F00", "--"),
    ("#CC79A7", ":"),
    ("#0072B2", "-"),
    ("#56B4E9", "--"),
    ("#009E73", "-."),
]
_AUTO_STYLE = ("#D55E00", "-")
_METRICS = {"recall": "Recall", "precision": "Precision", "accuracy": "Accuracy", "f1": "F1"}
_LEAST_ERROR = 1e-5


def intervals(tables: Tables) -> Figures:
    yield "pool", _pool(tables["pool"])
    sets = tables["thresholds"].partition_by("set", maintain_order=True)
    for rows in sets:
        name = rows["set"][0]
        figure, panels = _figure(2, 2, f"{name}: ten workers at or above a confidence threshold")
        for axes, (metric, title) in zip(panels, _METRICS.items(), strict=True):
            _lines(axes, rows, "threshold", metric, "Confidence threshold", title)
        yield name.lower() if len(sets) > 1 else "thresholds", _with_legend(figure)
    figure, panels = _figure(1, len(sets), "Share of tasks wrong or tied, on a log scale")
    for axes, rows in zip(panels, sets, strict=True):
        errors = rows.with_columns(errors=1 - pl.col("accuracy"))
        _lines(axes, errors, "threshold", "errors", "Confidence threshold", "Errors")
        axes.set_yscale("symlog", linthresh=_LEAST_ERROR, linscale=0.5)
        axes.set(ylim=(-_LEAST_ERROR / 4, 1), title=_literal(rows["set"][0]))
    yield "errors", _with_legend(figure)


def elice(tables: Tables) -> Figures:
    figure, (left, right) = _figure(1, 2, "Mushroom's size, 20 workers, 20 expert labels")
    mushroom = tables["bad_workers"].filter(set="Mushroom")
    _lines(left, mushroom, "bad_workers", "accuracy", "Bad workers", "Accuracy")
    _lines(right, tables["time"], "tasks", "cpu_seconds", "Tasks", "CPU seconds")
    left.set(xticks=range(0, 21, 4))
    right.set(yscale="log")
    yield "bad-workers", _with_legend(figure)
    figure, panels = _figure(
        2, 2, "Mushroom's size, bad workers wrong 90% of the time (each panel has its own scale)"
    )
    parts = tables["expert_labels"].partition_by("method", maintain_order=True)
    for axes, rows in zip(panels, parts, strict=True):
        lines = rows.with_columns(method=pl.format("{} bad of 20", "bad_workers"))
        _lines(axes, lines, "expert_labels", "accuracy", "Expert labels", "Accuracy")
        gap = max(1 - rows["accuracy"].to_numpy().min(), 0.001)
        limits = 1 - 1.05 * gap, 1 + 0.05 * gap
        axes.set(title=rows["method"][0], ylim=limits, xticks=rows["expert_labels"].unique())
        axes.ticklabel_format(axis="y", useOffset=False)
    yield "expert-labels", _with_legend(figure)


def _pool(pool: pl.DataFrame) -> Figure:
    figure, (axes,) = _figure(1, 1, f"The pool: {len(pool)} workers, as the engine measures them on gold")
    correctness = np.array([0, 0.5, 1])
    lean = np.abs(correctness - 0.5)
    axes.fill_between(correctness, 2 * lean, lean + 0.5, color="#EEEEEE", label="possible (Fig. 1)")
    corrected = pl.col("correctness") < 0.2
    for which, colour, name in (
        (~corrected, "#0072B2", "taken as given"),
        (corrected, "#D55E00", "turned round"),
    ):
        dots = pool.filter(which)
        axes.scatter(dots["correctness"], dots["gold_confidence"], s=9, color=colour, label=name)
    axes.set(xlabel="Correctness", ylabel="Confidence")
    return _with_legend(figure)


def _figure(rows: int, columns: int, title: str) -> tuple[Figure, list[Axes]]:
    figure = Figure((2 + 4.2 * columns, 0.9 + 3.1 * rows), dpi=100, layout="constrained")
    figure.suptitle(_literal(title))
    panels = list(figure.subplots(rows, columns, squeeze=False).ravel())
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, panels


def _lines(axes: Axes, rows: pl.DataFrame, x: str, y: str, x_title: str, y_title: str) -> None:
    """One line a `method`."""
    for number, line in enumerate(rows.partition_by("method", maintain_order=True)):
        name = line["method"][0]
        colour, dashes = _AUTO_STYLE if name == "auto" else _STYLES[number]
        width, layer = (2.6, 1.9) if name == "auto" else (1.5, 2)
        axes.plot(line[x], line[y], color=colour, linestyle=dashes, linewidth=width, zorder=layer, label=name)
    axes.set(xlabel=x_title, ylabel=y_title)


def _with_legend(figure: Figure) -> Figure:
    handles, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=len(names), frameon=False)
    return figure


def _literal(text: str) -> str:
    """Matplotlib would read the text between two dollar signs as a formula."""
    return text.replace("$", r"\$")
