"""The benchmarks of the sensor nodes. All their figures are simulated."""
