"""The two papers' experiments, with `auto` beside their methods.

`intervals` and `elice` each define `run`, which gives tables. `summaries` and `plots` each have a function of
the experiment's name that presents them. Plots and ELICE's data sets need the `experiments` extra.
"""
