"""Classify still points: one answer for each, from its latest rounds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from movement_detector.inference.mlp import Floats
from movement_detector.inference.parameters import Model
from rssi_common.readings import Readings
from rssi_filter.gaussian import gaussian_mean


class Windows(NamedTuple):
    """Runs of consecutive usable rounds. A run that is short of the window is padded with NaN."""

    rssi: Floats  # [N, W, A]
    point: NDArray[np.intp]  # [N]
    age: NDArray[np.intp]  # [N]; 0 for a point's latest run, 1 for the one before


class Classified(NamedTuple):
    """For each point."""

    probabilities: Floats  # [P, R]
    region: NDArray[np.intp]  # [P] index into the model's regions; -1 if unknown


def usable_rows(readings: Readings) -> NDArray[np.intp]:
    """Return the rows in which something was heard, by point and then by time or file order."""
    rows = np.flatnonzero(~np.isnan(readings.rssi).all(axis=1))
    point, time_s = readings.point[rows], readings.time_s[rows]
    untimed = np.bincount(point, np.isnan(time_s), len(readings.points)) > 0
    return rows[np.lexsort((np.where(untimed[point], 0, time_s), point))]


def _rows_after(point: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return how many rows of the same point follow each row. The rows are sorted by point."""
    return np.bincount(point).cumsum()[point] - np.arange(1, len(point) + 1)


def cut_windows(rssi: Floats, point: NDArray[np.integer], window: int) -> Windows:
    """Cut rows that are sorted by point into windows, counting back from each point's end."""
    age, place = np.divmod(_rows_after(point), window)
    last = place == 0
    windows = np.full((last.sum(), window, rssi.shape[1]), np.nan, np.float32)
    windows[last.cumsum() - last, window - 1 - place] = rssi
    return Windows(windows, point[last].astype(np.intp), age[last])


def classify(model: Model, readings: Readings) -> Classified:
    """Classify each point from its last window. The readings have the model's anchors."""
    rows = usable_rows(readings)
    rows = rows[_rows_after(readings.point[rows]) < model.window]
    windows = cut_windows(readings.rssi[rows], readings.point[rows], model.window)
    filtered = np.full((len(readings.points), len(model.anchors)), np.nan, np.float32)
    filtered[windows.point] = gaussian_mean(windows.rssi, model.sigmas)
    probabilities = model.classifier.probabilities(filtered)
    known = model.classifier.is_inlier(filtered)
    return Classified(probabilities, np.where(known, probabilities.argmax(axis=-1), -1))
