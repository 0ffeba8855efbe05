"""How long the HTTP API takes to answer, and a report to render, on a small project and a large one.

The server is the real one, on a loopback socket, over an engine in this process. Each list is asked for
under every sort, order and filter, at its first, middle and last page. The peer is polars giving the same
page of the same tasks from a data frame, without HTTP.
"""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from statistics import median
from typing import Any, get_args

import polars as pl

from benchmarks.speed.table import heading, row
from crowdstream import Engine, report
from crowdstream.simulation import simulate
from crowdstream.views import tasks, workers
from tests.web.support import Client, serving

TARGET_MS = 100
PAGE = 50
ORDERS = ("asc", "desc")

Query = dict[str, Any]


def build(n_tasks: int, n_workers: int, overlap: int) -> Engine:
    """Task ids are 40 characters long, with a shared prefix, and arrive in no order."""
    crowd = simulate(tasks=n_tasks, workers=n_workers, overlap=overlap, attack="mixed")
    task = pl.format("https://example.org/{}.jpg", pl.col("task").hash(0) // 2000).alias("task")
    engine = Engine()
    engine.feed_gold(crowd.gold.with_columns(task))
    engine.feed_gold({"settings": {"max_labels": overlap + 1}})
    engine.feed(crowd.labels.with_columns(task))
    engine.projects()
    return engine


def cases(client: Client) -> Iterator[tuple[str, str, list[Query]]]:
    """(title, path, queries)"""
    busiest = client.get("/api/workers", sort="labels", order="desc")["items"][0]["worker"]
    crowded = client.get("/api/tasks", sort="labels", order="desc")["items"][0]["task"]
    filters: dict[str, Query] = {
        "tasks, unfiltered": {},
        "tasks by status, label and confidence": {
            "status": ["open", "settled"],
            "label": "1",
            "min_confidence": 0.6,
        },
        "tasks by worker": {"worker": busiest},
        "tasks by text in the id": {"search": "1"},
    }
    for title, chosen in filters.items():
        sorts = [
            {**chosen, "sort": sort, "order": order} for sort, order in product(get_args(tasks.Sort), ORDERS)
        ]
        yield title, "/api/tasks", sorts
    yield "workers", "/api/workers", [{"sort": sort, "order": "desc"} for sort in get_args(workers.Sort)]
    yield "alerts", "/api/alerts", [{"sort": sort} for sort in ("time", "kind", "worker")]
    yield "queue of tasks to label", "/api/queues/labels", [{}, {"worker": busiest}]
    yield "queue of audits", "/api/queues/audits", [{"by": "ranked"}, {"by": "random"}]
    yield "the task with most labels", "/api/task", [{"task": crowded}]
    yield "the busiest worker", "/api/worker", [{"worker": busiest}]
    yield "the project's summary", "/api/project", [{}]
    yield "the plot of workers", "/api/workers/plot", [{}]


def timed(work: Callable[[], Any], runs: int = 1) -> tuple[float, float]:
    """The median (elapsed, CPU) milliseconds."""
    costs = []
    for _ in range(runs):
        clock, cpu = time.perf_counter(), time.process_time()
        work()
        costs.append((time.perf_counter() - clock, time.process_time() - cpu))
    elapsed, used = zip(*costs, strict=True)
    return 1000 * median(elapsed), 1000 * median(used)


def every_page(client: Client, path: str, query: Query) -> list[Query]:
    if "items" not in (answer := client.get(path, **query)):
        return [query]
    last = max(answer["total"] - PAGE, 0)
    return [{**query, "offset": offset} for offset in (0, last // 2, last)]


def measure(client: Client, title: str, path: str, queries: list[Query], runs: int) -> float:
    """Prints a row, and gives the slowest query's elapsed time."""
    first, _ = timed(partial(client.get, path, **queries[0]))
    paged = [each for query in queries for each in every_page(client, path, query)]
    elapsed, cpu = zip(*(timed(partial(client.get, path, **query), runs) for query in paged), strict=True)
    row(title, len(paged), *(f"{ms:.0f}" for ms in (first, median(elapsed), max(elapsed), max(cpu))))
    return float(max(elapsed))


def polars_ms(engine: Engine, runs: int) -> list[float]:
    frame = engine.verdicts(frame="polars").lazy()
    size = len(engine.project().store.tasks)
    sorts = [sort for sort in get_args(tasks.Sort) if sort in frame.collect_schema()]
    pages = (
        frame.sort(sort, maintain_order=True, nulls_last=True).slice(offset, PAGE)
        for sort, offset in product(sorts, (0, size // 2, max(size - PAGE, 0)))
    )
    return [timed(page.collect, runs)[0] for page in pages]


def one_project(n_tasks: int, n_workers: int, overlap: int, runs: int) -> float:
    engine = build(n_tasks, n_workers, overlap)
    print(f"\n{n_tasks:,} tasks, {n_workers:,} workers, {len(engine.project().store.log):,} labels\n")
    report_ms, _ = timed(lambda: report.render(engine))
    heading("request", "queries", "first ms", "median ms", "slowest ms", "most CPU ms")
    with serving(engine) as client:
        slowest = max(measure(client, *case, runs) for case in cases(client))
    peer = polars_ms(engine, runs)
    row("peer: polars, tasks unfiltered", len(peer), "", f"{median(peer):.0f}", f"{max(peer):.0f}", "")
    print(f"\nreport.html: {len(report.render(engine).encode()) / 1e6:.1f} MB in {report_ms:.0f} ms")
    return slowest


def many_projects(count: int, runs: int) -> float:
    engine = Engine("mv")
    engine.feed({"project": f"p{number}", "task": "t", "worker": "w", "label": 1} for number in range(count))
    engine.projects()
    print(f"\n{count:,} projects\n")
    heading("request", "queries", "first ms", "median ms", "slowest ms", "most CPU ms")
    with serving(engine) as client:
        return measure(client, "projects", "/api/projects", [{}, {"sort": "label_events"}], runs)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.http_api", description=__doc__)
    parser.add_argument("--tasks", type=int, default=1_000_000)
    parser.add_argument("--workers", type=int, default=1_000)
    parser.add_argument("--overlap", type=int, default=5, help="labels a task")
    parser.add_argument("--projects", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3, help="each figure is the median of this many")
    args = parser.parse_args()
    slowest = max(
        one_project(1_000, 30, args.overlap, args.runs),
        one_project(args.tasks, args.workers, args.overlap, args.runs),
        many_projects(args.projects, args.runs),
    )
    print(f"\nFirst calls aside, the slowest query took {slowest:.0f} ms; the target is {TARGET_MS} ms.")
    sys.exit(slowest >= TARGET_MS)


if __name__ == "__main__":
    main()
