"""Score a detector on simulated shipments, by the same rules as on real recordings."""

from rssi_common.scoring import ReportedOnset, Score, Truth, score

__all__ = ['ReportedOnset', 'Score', 'Truth', 'score']
