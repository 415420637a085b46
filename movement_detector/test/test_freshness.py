"""The age of readings, with a real guard behind a pipeline that may be late."""

import pytest
from guard_bench import ANCHORS, EPOCH, Bench
from hypothesis import given, settings
from hypothesis import strategies as st

from movement_detector.custody.batch import EstimateBatch, EstimatedRound
from movement_detector.custody.freshness import FreshnessMonitor
from movement_detector.inference.flags import DetectionFlag
from rssi_common.causes import Level


class Pipeline:
    """`now` is the computer's clock. The driver's is `ahead_s` ahead of it."""

    def __init__(self, run='here-1', ahead_s=0.0):
        self.bench, self.run, self.ahead_s = Bench(), run, ahead_s
        self.guard, self.now = self.bench.guard, 100.0
        self.freshness = FreshnessMonitor('here', self.now)

    def armed(self):
        self.flow(4)
        assert self.secure
        self.bench.events.clear()
        return self

    def deliver(self, sent_at, read_at=None, flags=DetectionFlag.INSIDE, tags='ab'):
        read_s = (sent_at if read_at is None else read_at) + self.ahead_s
        rounds = [EstimatedRound(tag, read_s, int(flags)) for tag in tags]
        ages = dict.fromkeys(ANCHORS, 0.5)
        batch = EstimateBatch(
            self.run, sent_at + self.ahead_s, EPOCH, rounds, ANCHORS, ANCHORS, ages
        )
        self.freshness.on_batch(batch, self.now)
        self.guard.on_batch(batch)
        return self.secure

    def flow(self, seconds, **options):
        for _ in range(round(seconds * 5)):
            self.now += 0.2
            self.deliver(self.now - 0.01, **options)

    @property
    def secure(self):
        self.freshness.review(self.guard, self.now)
        self.bench.drain()
        return self.guard.level is Level.NORMAL


@pytest.mark.parametrize('clock', [('here-1', 0), ('elsewhere', -77), ('elsewhere', 9e5)])
def test_a_slow_filter_is_a_warning_then_an_alarm_and_its_backlog_is_still_judged(clock):
    pipeline = Pipeline(*clock).armed()
    sent_at, secure = pipeline.now, []
    for _ in range(10):
        pipeline.now, sent_at = pipeline.now + 1.5, sent_at + 0.2
        secure.append(pipeline.deliver(sent_at))
    assert secure == [True] + [False] * 9
    assert pipeline.bench.raised(Level.WARNING, Level.ALARM) == [('', 'monitoring_lost:delay')] * 2
    pipeline.deliver(sent_at := sent_at + 0.2, flags=DetectionFlag.OUTSIDE, tags='a')
    while sent_at < pipeline.now - 0.2:
        pipeline.deliver(sent_at := sent_at + 0.2)
    assert ('drum', 'outside') in pipeline.bench.raised(Level.ALARM)
    pipeline.bench.act('acknowledge')
    assert pipeline.secure


def test_a_delay_from_before_the_start_of_the_detector_counts():
    pipeline = Pipeline()
    for _ in range(25):
        pipeline.now += 0.2
        assert not pipeline.deliver(pipeline.now - 4)


def test_after_sleep_nothing_is_secure_until_every_tag_is_read_again():
    pipeline = Pipeline().armed()
    pipeline.now += 6
    assert not pipeline.secure
    for _ in range(5):
        pipeline.flow(0.2, tags='a')
        assert not pipeline.secure
    pipeline.flow(0.2)
    assert pipeline.secure
    assert [round(e.duration_s) for e in pipeline.bench.events if e.kind == 'gap'] == [6]


def test_a_driver_too_slow_to_read_any_tag_ends_in_an_alarm():
    pipeline = Pipeline().armed()
    for _ in range(9):
        pipeline.now += 3
        assert not pipeline.deliver(pipeline.now, tags='')
    assert pipeline.bench.raised(Level.ALARM) == [('', 'monitoring_lost:delay')]


def test_a_silent_tag_and_an_outage_are_not_also_called_a_delay():
    pipeline = Pipeline().armed()
    pipeline.flow(5, tags='a')
    pipeline.flow(1)
    for _ in range(20):
        pipeline.now += 0.25
        secure = pipeline.secure
    pipeline.flow(1)
    assert (secure, pipeline.secure) == (False, True)
    assert pipeline.bench.raised(Level.WARNING) == [('crate', 'silent'), ('', 'monitoring_lost')]


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(st.tuples(st.floats(0, 4), st.floats(0, 1), st.floats(0, 1)), max_size=30))
def test_however_the_driver_and_the_filter_lag_secure_means_readings_under_3_s_old(steps):
    pipeline = Pipeline().armed()
    sent_at = read_at = pipeline.now - 0.01
    for wait_s, filter_pace, driver_pace in steps:
        pipeline.now += wait_s
        assert not pipeline.secure or pipeline.now - read_at < 2.8
        sent_at += filter_pace * (pipeline.now - sent_at)
        read_at += driver_pace * (sent_at - read_at)
        assert not pipeline.deliver(sent_at, read_at) or pipeline.now - read_at < 2.8
