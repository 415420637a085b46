"""The features are part of every stored model's meaning."""

from dataclasses import replace

import numpy as np
import pytest

from movement_detector.inference.features import (
    AnchorStatistics,
    FeatureExtractor,
    FeatureSpec,
    feature_count,
)

STATISTICS = AnchorStatistics(*np.float32([[-57, -60, -86], [1, 0.8, 0.02], [-9, -9, 15]]), -95)
# The features of version 3 after `last_features`' rounds. A change needs a new version.
GOLDEN = np.fromstring(
    """
    -7.61 -6.68 -3.91 -6.38 -6.03 -4.12 -3.14 -3.89 -4.97 -0.85 -2.31 -5.76 -0.29 -1.92 -5.99
    1.00 1.00 0.98 1.00 1.00 0.70 1.00 1.00 0.62 -9.00 -9.00 -4.00 -7.16 -6.20 -3.47 -1.52 -1.04
    -8.95 0.86 0.57 0.94 0.37 0.46 2.39 2.66 2.77 2.73 2.67 0.00 1.21 0.00 0.00 0.09 0.20 0.50
    0.35 0.00 0.94 0.00 0.00 0.99 0.00 0.00 0.13 0.26 0.37 0.43 0.00 0.87 0.00 0.00 0.57 0.00
    0.00 0.09 0.16 0.21 0.27 0.00 0.51 0.00 0.00 0.27 0.00 0.00 0.04 0.08 0.10 0.13 0.00 0.24
    0.00 7.60 0.00 1.00 0.99 0.21 -2.79 -2.14 -3.73 -1.58 -1.97
    """,
    sep=' ',
)


def last_features(spec):
    rounds = np.arange(120)
    rssi = np.where(rounds[:, None] < 100, [-56, -61, -92], [-63, -66, -90])
    rssi = (rssi + 3 * np.sin(np.outer(rounds, [1.1, 2.2, 3.3]))).round().astype(np.float32)[None]
    rssi[rssi < -92] = np.nan
    extractor = FeatureExtractor(STATISTICS, 0.2, spec)
    return extractor.step(np.arange(1), 0.2 * rounds[None], rssi, rssi).inputs[:, 0, -1]


def test_the_features_are_those_of_the_file_format():
    assert len(GOLDEN) == feature_count(3)
    np.testing.assert_allclose(last_features(FeatureSpec()), GOLDEN, atol=0.011)


@pytest.mark.parametrize('name', vars(FeatureSpec()))
def test_every_stored_constant_is_used(name):
    halved = np.divide(getattr(FeatureSpec(), name), 2).tolist()
    spec = replace(FeatureSpec(), **{name: tuple(halved) if np.ndim(halved) else halved})
    assert not np.allclose(last_features(spec), GOLDEN, atol=0.02)


@pytest.mark.parametrize('repeated', [False, True])
def test_skipped_time_leaves_the_features_as_playing_it_would(repeated):
    """A package has been handled every 8 s. Ten more minutes are like that, or are calm."""
    rounds = np.arange(3400)
    handled = (rounds % 40 < 10) & ((rounds < 380) | repeated)
    rssi = np.where(handled[:, None], [-64, -67, -75], [-56, -61, -86]).astype(np.float32)[None]
    stream, time_s = np.arange(1), 0.2 * rounds[None]
    played, skipping = (FeatureExtractor(STATISTICS, 0.2, FeatureSpec()) for _ in range(2))
    expected = played.step(stream, time_s, rssi, rssi).inputs[:, 0, -1]
    start, end = rssi[:, : 400 if repeated else 520], rssi[:, -120:]
    skipping.step(stream, time_s[:, : start.shape[1]], start, start)
    skipping.fast_forward(stream, np.float32([2880]), np.zeros((1, 3)), np.array([repeated]))
    time_s = time_s[:, start.shape[1] :][:, :120]
    np.testing.assert_allclose(
        skipping.step(stream, time_s, end, end).inputs[:, 0, -1], expected, atol=0.4
    )
