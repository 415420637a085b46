"""Decide which version of each of the vehicle's files is in force, and keep copies of those."""
