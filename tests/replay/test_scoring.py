import polars as pl
import pytest

from crowdstream import Engine, Recording
from crowdstream.scoring import LiveVerdicts, Score, Truth


def verdicts(*rows):
    return pl.DataFrame(
        [("default", *row) for row in rows], ["project", "task", "label", "status"], orient="row"
    )


def test_gold_is_not_scored_a_tie_is_wrong_and_any_accepted_answer_is_right():
    known = {"gold": "a", "right": "a", "wrong": "a", "tie": "b", "unlabelled": "b", "withdrawn": "a"}
    truth = Truth(
        [{"task": task, "label": label} for task, label in known.items()]
        + [{"task": "either", "label": "b", "also": ["c"]}, {"task": "withdrawn", "deleted": True}]
    )
    score = truth.score(
        verdicts(
            ("gold", "a", "gold"),
            ("right", "a", "settled"),
            ("wrong", "b", "settled"),
            ("tie", None, "open"),
            ("either", "c", "open"),
            ("withdrawn", "a", "open"),
        )
    )
    # F1 of a: 1 right, 1 claimed, 2 true. Of b: 1 right, 2 claimed, 2 true.
    assert score == Score(4, 2, 1, 2, 1, pytest.approx((2 / 3 + 2 / 4) / 2))
    assert (score.accuracy, score.settled_accuracy) == (0.5, 0.5)


def test_with_nothing_to_score_the_figures_are_null():
    score = Truth([]).score(verdicts(("t", "a", "open")))
    assert (score.tasks, score.accuracy, score.macro_f1) == (0, None, None)


def test_a_verdict_repaired_after_its_last_label_is_scored_as_it_stood():
    labels = [
        {"task": "t", "worker": w, "label": c, "time": 1} for w, c in (("a", "x"), ("b", "x"), ("c", "y"))
    ]
    rulings = [{"worker": worker, "ruling": "exclude", "time": 2} for worker in "ab"]
    recording, engine, live, before = Recording(labels, rulings), Engine("mv"), LiveVerdicts(), 0
    for fed, updates in engine.play(recording, 1):
        live.see(recording.between(before, fed), updates)
        before = fed
    truth, final = Truth([{"task": "t", "label": "y"}]), engine.verdicts(frame="polars")
    then, changed = live.score(truth, final)
    assert (then.accuracy, changed, truth.score(final).accuracy) == (0, 1, 1)
