import math

import pytest

from rssi_common.scoring import ReportedOnset, TheftScore, Truth, score

THEFT = Truth('t', 'walk_out', 220, theft_s=100, earliest_s=99)


@pytest.mark.parametrize(
    ('onsets', 'delay', 'false_alarms', 'unnoticed'),
    [
        ([(102.4, 'alarm'), (150, 'alarm')], 2.4, 0, 0),
        ([(99, 'alarm')], 0, 0, 0),
        ([(98.8, 'alarm'), (101, 'alarm')], math.inf, 1, 1),
        ([], math.inf, 0, 1),
        ([(90, 'warning')], math.inf, 0, 0),
        ([(89.8, 'warning'), (101, 'fault')], math.inf, 0, 1),
    ],
)
def test_a_theft_is_judged_by_its_first_alarm(onsets, delay, false_alarms, unnoticed):
    result = score([THEFT], [ReportedOnset('t', *onset) for onset in onsets])
    theft = result.theft['walk_out']
    assert (theft.delay(1), result.false_alarms, theft.unnoticed) == (
        delay,
        false_alarms,
        unnoticed,
    )
    assert theft.missed == math.isinf(delay)
    assert result.hours == 0


def test_a_benign_shipment_counts_one_alarm_but_every_warning():
    levels = ['alarm', 'alarm', 'warning', 'warning', 'fault']
    result = score(
        [Truth(p, 'parked', 360) for p in 'ab'], [ReportedOnset('a', 20, x) for x in levels]
    )
    parked = result.benign['parked']
    assert (parked.shipments, parked.alarmed, parked.warnings, parked.faults) == (2, 1, 2, 1)
    assert (result.hours, result.false_alarms) == (0.2, 1)


def test_quantiles_are_measured_delays_and_count_misses():
    delays = [float(seconds) for seconds in range(1, 19)]
    assert TheftScore([*delays, 19, math.inf]).delay(0.95) == 19
    assert TheftScore([*delays, math.inf, math.inf]).delay(0.95) == math.inf
    assert TheftScore([*delays, math.inf, math.inf]).delay(0.5) == 10
