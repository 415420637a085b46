"""A simulated truck in front of the real nodes."""
