"""`crowdstream experiment`, at its quick size."""

import importlib.util

import polars as pl
import pytest

from crowdstream_workers.cli import main

FILES = {
    "intervals": (["pool", "confusion", "thresholds"], ["pool", "income94", "car", "errors"]),
    "elice": (["table1", "bad_workers", "expert_labels", "time"], ["bad-workers", "expert-labels"]),
}


def quick(name, out, *words):
    return main(["experiment", name, "--quick", "--out", str(out), *map(str, words)])


@pytest.mark.parametrize("name", FILES)
def test_it_writes_tables_and_plots_and_prints_the_papers_figures(name, tmp_path, capsys):
    assert quick(name, tmp_path / "new") == 0
    tables, plots = FILES[name]
    assert len(list((tmp_path / "new").iterdir())) == len(tables) + len(plots)
    for table in tables:
        assert len(pl.read_csv(tmp_path / "new" / f"{table}.csv")) > 5
    for plot in plots:
        assert (tmp_path / "new" / f"{name}-{plot}.png").read_bytes().startswith(b"\x89PNG")
    assert {"intervals": "74, 3, 97, 6", "elice": "(0.5643)"}[name] in capsys.readouterr().out


def test_a_truth_file_gives_the_size_and_class_shares(tmp_path):
    truth = tmp_path / "my $_pets$.csv"
    pl.DataFrame({"task": range(60), "label": ["cat"] * 15 + ["dog"] * 25 + ["eel"] * 20}).write_csv(truth)
    assert quick("intervals", tmp_path, "--truth", truth) == 0
    row = pl.read_csv(tmp_path / "confusion.csv").filter(method="wpmp", correction=True).row(0, named=True)
    assert (row["set"], row["tp"] + row["fn"], row["tn"] + row["fp"]) == ("my $_pets$", 25, 35)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,label\na,1\nb,1\n", "at least two classes"),
        ("task,label\na,1\n,0\n", "line 3"),
        ("task,label\n" + "".join(f"{n},{n % 2}\n" for n in range(20_001)), "at most 20,000"),
    ],
    ids=["one class", "bad row", "too long"],
)
def test_an_unusable_truth_file_is_refused(text, message, tmp_path, capsys):
    (tmp_path / "truth.csv").write_text(text)
    assert quick("intervals", tmp_path / "out", "--truth", tmp_path / "truth.csv") == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("words", [["--seed", "-1"], ["--processes", "0"], ["--truth", "truth.csv"]])
def test_a_bad_option_is_named(words, tmp_path, capsys):
    assert quick("elice", tmp_path, *words) == 1
    assert words[0] in capsys.readouterr().err


def test_a_missing_extra_is_named(monkeypatch, tmp_path, capsys):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "sklearn" else find(name))
    assert quick("elice", tmp_path) == 1
    assert "'experiments' extra" in capsys.readouterr().err
