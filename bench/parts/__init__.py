"""Each module here is a part of the benchmark: its `run` takes a harness.Bench and prints tables."""
