import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_filter.gaussian import SlidingFilter, gaussian_mean

READINGS = st.lists(st.one_of(st.none(), st.integers(-100, -20)), min_size=1, max_size=50)


def by_the_paper(window):
    heard = [dbm for dbm in window if dbm is not None]
    if not heard:
        return np.nan
    mean, sigma = statistics.fmean(heard), statistics.pstdev(heard)
    return statistics.fmean(dbm for dbm in heard if abs(dbm - mean) <= sigma + 1e-3)


def column(readings):
    return np.array(readings, np.float32)[:, None]


def test_an_outlier_is_dropped_and_the_rest_are_averaged():
    assert gaussian_mean(column([-50, -51, -52, -90]))[0] == pytest.approx(-51)


@given(READINGS, st.integers(0, 50))
def test_each_round_is_the_papers_filter_of_the_last_twenty_however_they_arrive(readings, cut):
    sliding, stream = SlidingFilter(anchors=1), np.array([3])
    parts = [part[None] for part in np.split(column(readings), [cut]) if len(part)]
    filtered = np.concatenate([sliding.step(stream, part)[0, :, 0] for part in parts])
    expected = [by_the_paper(readings[: end + 1][-20:]) for end in range(len(readings))]
    np.testing.assert_allclose(filtered, expected, atol=1e-2)


def test_tags_have_windows_of_their_own_and_a_reset_empties_one():
    sliding, both = SlidingFilter(anchors=1), np.array([0, 1])
    sliding.step(both, np.float32([[[-40]], [[-80]]]))
    sliding.reset(both[:1])
    assert sliding.step(both, np.float32([[[-60]], [[-60]]])).ravel().tolist() == [-60, -70]
