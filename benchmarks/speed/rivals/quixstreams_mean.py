"""A running mean a task in Quix Streams. Its changelog is off, which only saves it work."""

import sys

from quixstreams import Application

kafka, source, sink = sys.argv[1:4]


def add(label, state):
    count, total = state.get("sums", (0, 0.0))
    count, total = count + 1, total + (label["lo"] + label["hi"]) / 2
    state.set("sums", (count, total))
    return {"task": label["task"], "count": count, "mean": total / count}


app = Application(kafka, consumer_group=sink, auto_offset_reset="earliest", use_changelog_topics=False)
app.dataframe(app.topic(source)).apply(add, stateful=True).to_topic(app.topic(sink))
app.run()
