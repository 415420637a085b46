"""A simulated truck and its tags, for the demo, tests and benchmarks."""
