"""The vectorised recurrences agree with plain loops."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from movement_detector.inference.recursive import MAX_ROUNDS, Latch, ema, forward_fill

TIME_CONSTANTS = (1.0, 24.0, 500.0)


@given(st.integers(0, 99), st.one_of(st.integers(1, 130), st.just(MAX_ROUNDS)))
def test_running_means_match_a_loop(seed, length):
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 10, (2, 3, length)).astype(np.float32)
    before = rng.normal(0, 10, (len(TIME_CONSTANTS), 2, 3)).astype(np.float32)
    decay = np.exp(-1 / np.array(TIME_CONSTANTS))[:, None, None]
    mean, expected = before, []
    for value in np.moveaxis(values, -1, 0):
        mean = decay * mean + (1 - decay) * value
        expected.append(mean)
    found = ema(values, TIME_CONSTANTS, before)
    np.testing.assert_allclose(found, np.stack(expected, axis=-1), atol=1e-4)


def test_values_are_carried_forward_within_each_stream():
    values = np.array([[1, 2, 3, 4], [5, 6, 7, 8]])
    where = np.array([[0, 1, 0, 1], [0, 0, 1, 0]], bool)
    assert forward_fill(values, where, np.array([-1, -2])).tolist() == [
        [-1, 2, 2, 4],
        [-2, -2, 7, 7],
    ]


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1), st.booleans())
def test_latch_matches_a_loop(rounds, before):
    state, expected = before, []
    for on, off in rounds:
        state = on or (state and not off)
        expected.append(state)
    on, off = np.array(rounds).T
    latch, stream = Latch(), np.arange(1)
    latch(stream, np.array([[before]]), np.array([[False]]))
    assert latch(stream, on[None], off[None])[0].tolist() == expected
