"""The two papers' experiments, with `auto` beside their methods.

`intervals` and `elice` each define `run`, which gives tables, and `summary`, which sets the main ones beside
the published figures. Their plots are in `plots`. They need the `experiments` extra.
"""
