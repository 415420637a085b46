"""A simulated truck and its tags, for the demo, tests and benchmarks."""

from pathlib import Path

RECOMMENDED_ANCHORS = 10  # docs/anchors.md compares the layouts

# Models of vehicle A, by its number of anchors. `make demo-model` trains them afresh.
DEMO_MODEL = Path(__file__).with_name('data') / 'demo_model.npz'
DEMO_MODELS = {9: DEMO_MODEL, 10: DEMO_MODEL.with_name('demo_model_10.npz')}
