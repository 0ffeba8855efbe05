"""How right the default method is: `python -m benchmarks.accuracy [DATA]`."""
