import json

import pytest

from crowdstream import CrowdstreamError, Engine
from crowdstream.files import label_studio_events
from tests.files.label_studio import annotation, hook, result

TIME = 1_704_067_200_000


def export(*annotations, **fields):
    return json.dumps([{"id": 1, "data": {}, "annotations": list(annotations), **fields}])


def events(body, **options):
    return label_studio_events(json.dumps(body).encode(), **options)


def test_only_finished_annotations_are_votes(read):
    got = read(
        export(
            annotation(1, 5, "cat", lead_time=2.5),
            annotation(2, {"id": 6, "email": "bo@example.invalid"}, "dog"),
            annotation(3, 7, "cat", was_cancelled=True),
            predictions=[annotation(4, 8, "cat")],
            drafts=[annotation(5, 9, "cat")],
        )
    )
    assert got.labels == [
        {"task": "1", "worker": "5", "label": "cat", "id": "1", "seconds": 2.5, "time": TIME + 1000},
        {"task": "1", "worker": "6", "label": "dog", "id": "2", "time": TIME + 2000},
    ]
    assert [(record["worker"], record["code"]) for record in got.rejected] == [("7", "no_vote")]


def test_of_one_users_two_annotations_the_one_changed_last_stands(file):
    engine = Engine("mv")
    engine.feed(
        file(export(annotation(1, 5, "cat", updated_at="2024-02-01T00:00:00Z"), annotation(2, 5, "dog")))
    )
    assert [(verdict["label"], verdict["labels"]) for verdict in engine.verdicts()] == [("cat", 1)]


@pytest.mark.parametrize(
    ("value", "label"),
    [
        ({"choices": ["b", "a"]}, "a|b"),
        ({"rating": 4}, "4"),
        ({"number": 0}, "0"),
        ({"taxonomy": [["Animal", "Cat"], ["Animal"]]}, "Animal|Animal > Cat"),
    ],
)
def test_each_kind_of_result(value, label, read):
    assert read(export(annotation(1, 5, result=[result(value)]))).column("label") == [label]


def test_a_number_with_a_scale_is_a_belief(read):
    assert read(export(annotation(1, 5, result=[result({"number": 70})])), scale=100).column("lo") == [0.7]


def test_each_from_name_is_a_question(read):
    results = [result({"choices": ["cat"]}), result({"rating": 2}, "size"), result({"text": ["hi"]}, "note")]
    both = export(annotation(1, 5, result=results))
    with pytest.raises(CrowdstreamError, match=r"questions: 'pet', 'size'\. Pass --question"):
        read(both)
    assert read(both, question="size").column("label") == ["2"]
    assert read(both, question="all").column("project") == ["pet", "size"]


def test_answers_for_several_regions_are_no_vote_on_the_task(read):
    got = read(export(annotation(1, 5, result=[result({"choices": ["a"]}), result({"choices": ["b"]})])))
    assert not got.labels
    assert "several regions" in got.rejected[0]["reason"]


def test_the_flat_exports(read):
    head = "annotation_id,annotator,id,lead_time,pet,text\n"
    got = read(head + '1,5,9,2.5,cat,hi\n2,6,9,1,"{""choices"":[""b"",""a""]}",hi\n', question="pet")
    assert got.votes == [("9", "5", "cat"), ("9", "6", "a|b")]
    row = {"id": 9, "annotator": 5, "annotation_id": 1, "lead_time": 1, "stars": [{"rating": 4}]}
    assert read(json.dumps([row])).votes == [("9", "5", "4")]


def test_a_webhook_gives_events_and_none_of_its_secrets():
    labels, gold = events(hook("ANNOTATION_CREATED", annotation=annotation(1, 5, "cat")), project="pets")
    assert labels == [
        {"project": "pets", "task": "1", "worker": "5", "label": ["cat"], "id": "1", "time": TIME + 1000}
    ]
    assert gold == []


def test_a_webhook_with_a_list_and_an_expert():
    given = [annotation(1, 5, "cat"), annotation(2, 6, "dog", ground_truth=True), annotation(3, 7)]
    labels, gold = events(hook("ANNOTATIONS_CREATED", annotation=given))
    assert [label["worker"] for label in labels] == ["5"]
    assert gold == [{"task": "1", "label": ["dog"], "time": TIME + 2000}]


def test_a_deletion_names_only_ids():
    labels, _ = events(hook("ANNOTATIONS_DELETED", annotations=[{"id": 2}, {"id": 3}]))
    assert labels == [{"id": "2", "deleted": True}, {"id": "3", "deleted": True}]


@pytest.mark.parametrize("change", [{"result": []}, {"was_cancelled": True}, {"ground_truth": True}])
def test_an_update_that_is_no_longer_a_vote_takes_the_vote_back(change):
    engine = Engine("mv")
    engine.feed(
        events(hook("ANNOTATIONS_CREATED", annotation=[annotation(1, 5, "a"), annotation(2, 6, "b")]))[0]
    )
    engine.feed(events(hook("ANNOTATION_UPDATED", annotation=annotation(1, 5, "a", **change)))[0])
    assert [worker["worker"] for worker in engine.workers()] == ["6"]


def test_a_webhooks_project_says_which_questions_there_are():
    controls = {"pet": {"type": "Choices"}, "size": {"type": "Rating"}, "note": {"type": "TextArea"}}
    project = {"parsed_label_config": controls}
    with pytest.raises(CrowdstreamError, match="'pet', 'size'"):
        events(hook("ANNOTATION_CREATED", annotation=annotation(1, 5, "cat"), project=project))
    labels, _ = events(hook("ANNOTATIONS_DELETED", annotations=[{"id": 1}], project=project), question="all")
    assert [label["project"] for label in labels] == ["pet", "size"]
    with pytest.raises(CrowdstreamError, match="which questions"):
        events(hook("ANNOTATIONS_DELETED", annotations=[{"id": 1}]), question="all")


def test_other_webhooks_give_nothing_and_bad_ones_an_error_without_the_body():
    assert events(hook("PROJECT_UPDATED")) == ([], [])
    for body in (b'{"token": "s3cret"', json.dumps(hook("ANNOTATION_CREATED", annotation="s3cret")).encode()):
        with pytest.raises(CrowdstreamError, match="not a Label Studio webhook") as error:
            label_studio_events(body)
        assert "s3cret" not in str(error.value)
