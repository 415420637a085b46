"""A simulated truck and its tags, for the demo, tests and benchmarks."""

from pathlib import Path

# Vehicle A with nine anchors. `make demo-model` trains it afresh.
DEMO_MODEL = Path(__file__).with_name('data') / 'demo_model.npz'
