"""The parameters that `train` learns about one vehicle."""

from dataclasses import dataclass

from movement_detector.inference.classifier import RegionClassifier
from movement_detector.inference.forecast import Forecast
from movement_detector.inference.temporal import TemporalModel
from rssi_common.readings import INTERIOR


@dataclass(frozen=True)
class Model:
    """A trained model. Arrays over anchors and regions follow the order of these names."""

    method: str
    anchors: tuple[str, ...]
    regions: tuple[str, ...]
    window: int  # rounds in the Gaussian filter
    sigmas: float
    round_s: float  # between the survey's rounds
    classifier: RegionClassifier
    temporal: TemporalModel | None = None  # the paper's method has neither of these
    forecast: Forecast | None = None

    @property
    def interior(self) -> int:
        """The index of the guarded region."""
        return self.regions.index(INTERIOR)
