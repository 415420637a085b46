"""The cab console and the guided survey."""
