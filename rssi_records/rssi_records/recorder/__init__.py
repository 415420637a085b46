"""The node that records a vehicle, within a disk budget."""
