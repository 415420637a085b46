"""The truck and its packages, drawn in RViz."""
