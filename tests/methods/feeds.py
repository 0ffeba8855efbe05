"""Seeded event feeds, on a coarse grid so that ties, shared endpoints and thresholds are often hit."""

import random

import crowdstream

CLASS_SETS = [
    ["0", "1"],
    ["cat"],
    ["cat", "dog"],
    ["a", "b", "c"],
    list("abcd"),
    [f"c{n}" for n in range(20)],
]


def random_events(seed, classes):
    """(labels, gold), each event with a time of its own: edits, deletions, audits and rulings included."""
    rng = random.Random(seed)
    truth = {f"t{n}": rng.choice(classes) for n in range(rng.choice([2, 8, 18, 24]))}
    skill = {f"w{n}": rng.choice([0, 0, 0.1, 0.5, 0.9, 1]) for n in range(rng.randint(1, 6))}
    labels = []
    for task, answer in truth.items():
        for worker in skill:
            for _ in range(rng.choice([0, 1, 1, 1, 1, 1, 2])):
                named = answer if rng.random() < skill[worker] else _other(rng, classes, answer)
                labels.append({"task": task, "worker": worker, **_label(rng, classes, named)})
    labels += [
        {"task": task, "worker": f"only on {task}", **_label(rng, classes, rng.choice(classes))}
        for task in rng.sample(list(truth), 2)
    ]
    share = rng.choice([0, 0.3, 0.7, 0.7])
    gold = [_answer(rng, classes, task, truth[task]) for task in truth if rng.random() < share]
    gold += [_answer(rng, classes, rng.choice([*truth, "unseen"]), rng.choice(classes)) for _ in range(2)]
    gold += [{"task": rng.choice(list(truth)), "deleted": True} for _ in range(rng.randint(0, 2))]
    gold += [
        {"worker": rng.choice(list(skill)), "ruling": rng.choice(["exclude", "trust", "none"])}
        for _ in range(rng.randint(0, 2))
    ]
    times = rng.sample(range(1_700_000_000_000, 1_700_000_100_000), len(labels) + len(gold))
    for event, time in zip(labels + gold, times, strict=True):
        event["time"] = time
    return labels, gold


def _other(rng, classes, answer):
    return rng.choice([name for name in classes if name != answer] or classes)


def _label(rng, classes, named):
    kind = rng.random()
    if kind < 0.05:
        return {"deleted": True}
    if kind < 0.45:
        return {"label": named}
    # Beliefs are kept in millionths, which cannot hold an even share of three classes exactly.
    least = 2 if len(classes) in (2, 4) else 5
    lo, hi = sorted(rng.randint(least, 10) for _ in range(2))
    if classes == ["0", "1"] and rng.random() < 0.8:
        lo, hi = (lo, hi) if named == "1" else (10 - hi, 10 - lo)
        return {"p": hi / 10} if kind < 0.6 else {"lo": lo / 10, "hi": hi / 10}
    if kind < 0.6:
        return {"label": named, "confidence": hi / 10}
    return {"label": named, "lo": lo / 10, "hi": hi / 10}


def _answer(rng, classes, task, label):
    event = {"task": task, "label": label}
    if rng.random() < 0.25:
        event["kind"] = "audit"
    if len(classes) > 2 and rng.random() < 0.3:
        event["also"] = [_other(rng, classes, label)]
    return event


def fed(method, labels, gold=(), **options):
    """An engine that has had everything at once."""
    engine = crowdstream.Engine(method, **options)
    assert engine.feed(list(labels)) + engine.feed_gold(list(gold)) == []
    return engine


def fed_in_disorder(method, labels, gold, seed, **options):
    """(an engine that has had the events shuffled, repeated and in batches; the last it emitted a task)."""
    rng = random.Random(seed)
    events = [("labels", event) for event in labels] + [("gold", event) for event in gold]
    events += rng.choices(events, k=len(events) // 4)
    rng.shuffle(events)
    engine, emitted = crowdstream.Engine(method, **options), {}
    while events:
        size = rng.choice([1, 5, 30, 100])
        batch, events = events[:size], events[size:]
        assert engine.feed([event for stream, event in batch if stream == "labels"]) == []
        assert engine.feed_gold([event for stream, event in batch if stream == "gold"]) == []
        emitted |= by("task", engine.updates())
    engine.verdicts()
    emitted |= by("task", engine.updates())
    return engine, {task: record for task, record in emitted.items() if not record.get("deleted")}


def by(key, records):
    return {record[key]: record for record in records}
