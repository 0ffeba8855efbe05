"""How fast files are read, beside `pandas.read_csv` on the clean CSV: `python -m benchmarks.reading`."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import polars as pl

from crowdstream import files
from crowdstream.simulation import simulate


def spellings(labels: pl.DataFrame) -> dict[str, Callable[[Path], object]]:
    dated = labels.with_columns(pl.col("time").cast(pl.Datetime("ms")))
    european = {"separator": ";", "decimal_comma": True, "datetime_format": "%d.%m.%Y %H:%M:%S"}
    return {
        "CSV": labels.write_csv,
        "CSV, all quoted, CRLF": lambda path: labels.write_csv(
            path, quote_style="always", line_terminator="\r\n"
        ),
        "CSV, ISO 8601 times": dated.write_csv,
        "CSV, semicolons, decimal commas, dotted dates": lambda path: dated.write_csv(path, **european),
        "JSON Lines": labels.write_ndjson,
        "Parquet": labels.write_parquet,
    }


def cpu_seconds(job: Callable[[], object]) -> float:
    """The best of three runs."""
    runs = []
    for _ in range(3):
        start = time.process_time()
        job()
        runs.append(time.process_time() - start)
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, default=2_000_000)
    size = parser.parse_args().labels
    labels = simulate(tasks=size // 7, workers=1000).labels.head(size)

    def read() -> None:
        assert sum(table.size for table in files.read(path, "labels")) == labels.height

    with tempfile.TemporaryDirectory() as folder:
        labels.write_csv(path := Path(folder, "labels"))
        peer = cpu_seconds(lambda: pd.read_csv(path))
        print(f"{labels.height:,} labels; pandas.read_csv takes {peer:.2f} CPU-seconds")
        for name, write in spellings(labels).items():
            write(path)
            seconds = cpu_seconds(read)
            print(f"{name:48}{seconds:6.2f} s{seconds / peer:6.1f} x pandas")


if __name__ == "__main__":
    main()
