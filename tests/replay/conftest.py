import csv
import json
from pathlib import Path
from typing import NamedTuple

import pytest

from crowdstream_workers.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str
    folder: Path

    def table(self, name):
        with (self.folder / f"{name}.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def lines(self, name):
        return [json.loads(line) for line in (self.folder / f"{name}.jsonl").read_bytes().splitlines()]

    @property
    def tasks(self):
        return {row["task"]: row for row in self.table("tasks")}

    @property
    def workers(self):
        return {row["worker"]: row for row in self.table("workers")}


@pytest.fixture
def replay(tmp_path, capsys, monkeypatch):
    """Runs the command on the given text. `gold` and `truth` are text too."""
    monkeypatch.chdir(tmp_path)

    def run(labels, *words, **others):
        Path("labels").write_text(labels, encoding="utf-8")
        for name, text in others.items():
            Path(name).write_text(text, encoding="utf-8")
        named = [word for name in others for word in (f"--{name}", name)]
        status = main(["replay", "labels", "--out", "out", *named, *words])
        return Run(status, *capsys.readouterr(), tmp_path / "out")

    return run
