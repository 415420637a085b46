"""What tests and benchmarks share: real nodes under faults. It is not installed."""
