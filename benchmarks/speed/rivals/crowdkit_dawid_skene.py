"""crowd-kit's Dawid-Skene at its defaults, from a CSV of intervals to a CSV of labels."""

import sys

import pandas as pd
from crowdkit.aggregation import DawidSkene

source, sink = sys.argv[1:3]
labels = pd.read_csv(source, usecols=["task", "worker", "lo", "hi"])
labels["label"] = (labels.pop("lo") + labels.pop("hi") > 1).astype(int)
DawidSkene().fit_predict(labels).rename("label").to_csv(sink)
