"""Inputs on which other tools have gone wrong, each through the whole command with its defaults."""

import json
import math

import pytest

from tests.files.label_studio import annotation, hook


def rows(*lines):
    return "\n".join(["task,worker,label", *lines])


def export(*tasks):
    return json.dumps([{"id": 1, "annotations": annotations} for annotations in tasks])


def verdict(run, task):
    return run.tasks[task]["label"], int(run.tasks[task]["labels"])


def test_a_tie_is_a_tie_in_either_order(replay):
    tied = replay(rows("t1,a,cat", "t1,b,dog")).tasks
    assert replay(rows("t1,b,dog", "t1,a,cat")).tasks == tied
    assert (tied["t1"]["label"], float(tied["t1"]["confidence"])) == ("", 0.5)


def test_a_repeated_label_counts_once(replay):
    assert verdict(replay(rows(*["t1,a,x"] * 3, "t1,b,y", "t1,c,y")), "t1") == ("y", 3)


def test_a_task_listed_twice_or_imported_twice_counts_once(replay):
    both = [annotation(1, 5, "yes"), annotation(2, 6, "yes")]
    once = replay(export(both, both))
    assert verdict(once, "1") == ("yes", 2)
    assert (once.tasks, once.workers) == (
        (again := replay("\n".join([export(both, both)] * 2))).tasks,
        again.workers,
    )


def test_annotations_deleted_by_id_alone(replay):
    made = [
        hook("ANNOTATION_CREATED", annotation=annotation(n, n, c))
        for n, c in ((1, "yes"), (3, "no"), (2, "no"))
    ]
    deleted = hook("ANNOTATIONS_DELETED", annotations=[{"id": 2}, {"id": 3}])
    run = replay("\n".join(map(json.dumps, [*made, deleted])))
    assert verdict(run, "1") == ("yes", 1)
    assert not any(b"s3cret" in path.read_bytes() for path in run.folder.iterdir())


def test_the_expert_is_gold_and_not_a_worker(replay):
    run = replay(
        export([annotation(1, 9, "no", ground_truth=True), annotation(2, 5, "yes"), annotation(3, 6, "yes")])
    )
    assert (verdict(run, "1"), run.tasks["1"]["status"]) == (("no", 2), "gold")
    assert list(run.workers) == ["5", "6"]


def test_a_skip_on_gold_is_neither_a_vote_nor_wrong(replay):
    run = replay(
        export([annotation(1, 5, "yes"), annotation(2, 6, was_cancelled=True)]), gold="task,label\n1,yes"
    )
    assert (verdict(run, "1"), list(run.workers)) == (("yes", 1), ["5"])
    assert run.out.startswith("Left out 1 row with no vote")


def test_a_matrix_with_an_empty_column_and_a_worker_apart(replay):
    run = replay("task,a,b,empty,apart\nt1,x,x,,\nt2,y,y,,\nt3,,,,x\n")
    assert {name: row["agreement"] != "" for name, row in run.workers.items()} == {
        "a": True,
        "apart": False,
        "b": True,
    }


@pytest.mark.parametrize("label", ["cat", "1"])
def test_every_label_the_same(label, replay):
    labels = rows(*(f"t{task},w{worker},{label}" for task in range(60) for worker in range(5)))
    run = replay(labels, gold="task,label\n" + "".join(f"t{task},{label}\n" for task in range(20)))
    assert {row["label"] for row in run.tasks.values()} == {label}
    assert {row["status"] for row in run.workers.values()} <= {"ok", "unproven"}
    assert not run.lines("alerts")
    assert "nan" not in str([run.tasks, run.workers]).lower()


def test_classes_are_names_and_zero_is_one_of_them(replay):
    run = replay(rows(*(f"t{label},{worker},{label}" for label in (-1, 0, 2) for worker in "abc")))
    assert {task: row["label"] for task, row in run.tasks.items()} == {"t-1": "-1", "t0": "0", "t2": "2"}


def test_a_worker_who_turns_bad_is_caught_and_then_counts_for_little(replay):
    gold = [f"g{n},turncoat,{n % 2 if n < 20 else 1 - n % 2}" for n in range(40)]
    run = replay(
        rows(
            *gold,
            "late,turncoat,1",
            "both,turncoat,1",
            "both,steady,0",
            *(f"g{n},steady,{n % 2}" for n in range(20)),
        ),
        gold="task,label\n" + "".join(f"g{n},{n % 2}\n" for n in range(40)),
    )
    assert "turncoat" in {alert["worker"] for alert in run.lines("alerts")}
    assert run.tasks["both"]["label"] == "0"
    assert run.tasks["late"]["label"] != "1" or float(run.tasks["late"]["confidence"]) < 0.6


def test_a_split_at_the_cap_needs_an_expert_once(replay):
    labels = rows(*(f"t1,w{n},{('yes', 'no')[n % 2]}" for n in range(6)))
    run = replay(labels, "--batch", "1", gold='{"settings":{"max_labels":6}}')
    assert run.tasks["t1"]["status"] == "needs_expert"
    assert [update["events"] for update in run.lines("updates") if update["status"] == "needs_expert"] == [7]


def test_the_order_of_a_multi_select_does_not_matter(replay):
    assert verdict(replay(rows("t1,a,red|blue", "t1,b,blue|red", "t1,c,red")), "t1") == ("blue|red", 3)


def test_a_crowded_task_and_a_lone_label_have_finite_confidences(replay):
    run = replay(rows(*(f"big,w{n},yes" for n in range(2000)), "big,odd,no", "lone,w0,no"))
    assert verdict(run, "big") == ("yes", 2001)
    assert all(math.isfinite(c := float(row["confidence"])) and 0.5 <= c <= 1 for row in run.tasks.values())
