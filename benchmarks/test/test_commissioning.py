"""The commissioning benchmark, at a small size."""

from contextlib import closing
from dataclasses import replace

import pytest

from benchmarks.commissioning import SURVEY_S, figures, guard, survey
from movement_detector.training.train import train


@pytest.mark.slow
def test_a_survey_with_three_accidents_gives_a_model_within_the_limits(tmp_path):
    """A tenth of the training is too little for the rarest cases: the benchmark judges those."""
    installer = survey('B', 1, tmp_path, accidents=True)
    with closing(installer.guide.store) as store:
        assert installer.guide.phase == 'enough'
    assert installer.world.time_s < SURVEY_S
    assert set(installer.pauses) == {'tag', 'anchor', 'page'}
    model = train(store.data.readings(), effort=0.1).model
    assert replace(model.forecast, false_alarms_per_1000_h=0).guards_well
    false_alarms, median, *_ = figures(model, guard(model, 'B', hours=2.4, thefts=10, seed=5))
    for figure in (false_alarms, median):
        assert figure.holds(figure.limit), figure
