import csv
import os

import polars as pl
import pytest

from crowdstream import CrowdstreamError, files
from crowdstream.files.atomic import atomic_write

FORMULAS = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "-cmd|'/c calc'!A0", "\uff1d1"]
ORDINARY = [
    "-1",
    "+1",
    "-0.5",
    "-1e-3",
    "-1|0",
    "-",
    "+",
    "007",
    "a=b",
    "ann@example.invalid",
    "a;-1",
    "it's",
]


def saved(texts, path):
    files.write(pl.DataFrame({"task": texts, "figure": -0.5}), path)
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_csv_disarms_formulas_and_leaves_ordinary_values(tmp_path):
    rows = saved([*FORMULAS, *ORDINARY, None], tmp_path / "a.csv")
    assert [row["task"] for row in rows] == [*(f"'{text}" for text in FORMULAS), *ORDINARY, ""]
    assert {row["figure"] for row in rows} == {"-0.5"}


def test_csv_is_safe_where_a_spreadsheet_splits_on_semicolons(tmp_path):
    assert saved(["a;=1+1"], tmp_path / "a.csv")[0]["task"] == "a;'=1+1"


@pytest.mark.parametrize(("name", "read"), [("a.jsonl", pl.read_ndjson), ("a.parquet", pl.read_parquet)])
def test_other_formats_keep_every_value(name, read, tmp_path):
    frame = pl.DataFrame({"task": [*FORMULAS, None]})
    files.write(frame, tmp_path / name)
    assert read(tmp_path / name).equals(frame)


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(CrowdstreamError, match=r"\.csv, \.jsonl, \.parquet"):
        files.write(pl.DataFrame(), tmp_path / "a.xlsx")


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(file, tmp_path):
    path = file("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as draft:
        draft.write(b"new")
        draft.flush()
        assert path.read_text() == "old"
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_replaced_file_keeps_its_mode_and_its_links(file, tmp_path):
    path, link = file("old"), tmp_path / "link"
    path.chmod(0o600)
    link.symlink_to(path)
    with atomic_write(link) as draft:
        draft.write(b"new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_pipe_is_written_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(pipe) as file:
        file.write(b"new")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


def test_a_missing_folder_is_reported_under_the_users_name(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone/a\.csv'"), atomic_write(tmp_path / "gone" / "a.csv"):
        pass
