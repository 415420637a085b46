"""A scripted installer follows the guide; the model then guards fresh simulated shipments."""
