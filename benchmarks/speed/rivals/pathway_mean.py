"""A running mean a task in Pathway, at its defaults: all in its Rust engine, with outputs merged."""

import sys

import pathway as pw

kafka, source, sink = sys.argv[1:4]


class Label(pw.Schema):
    task: str
    lo: float
    hi: float


settings = {"bootstrap.servers": kafka, "group.id": sink, "auto.offset.reset": "earliest"}
labels = pw.io.kafka.read(settings, source, schema=Label, format="json")
means = labels.groupby(pw.this.task).reduce(
    pw.this.task, count=pw.reducers.count(), mean=pw.reducers.avg((pw.this.lo + pw.this.hi) / 2)
)
pw.io.kafka.write(means, {"bootstrap.servers": kafka}, sink, format="json")
pw.run(monitoring_level=pw.MonitoringLevel.NONE)
