"""What the plots keep of the scans."""

import math

from rssi_console.web.signals import SPAN_S, SignalHistory
from rssi_msgs import msg


def batch(time_s, dbm, run='first', backlog=False):
    scan = msg.RssiScan(tag='tag1', steady_s=float(time_s), rssi_dbm=dbm, backlog=backlog)
    stream = msg.Stream(run=run, steady_s=float(time_s), anchors=['ap1', 'ap2'])
    return msg.RssiScanArray(stream=stream, scans=[scan])


def test_a_trace_holds_the_last_minute_of_what_was_heard():
    signals = SignalHistory()
    for time_s in range(200):
        signals.add(batch(time_s, [-50.0, -70.0 if time_s < 150 else math.nan]))
    trace = signals.trace('tag1')
    assert (trace['ap1'][0], trace['ap1'][-1]) == ((SPAN_S, -50), (0, -50))
    assert trace['ap2'][-1] == (50, -70)
    assert signals.heard_anchors() == ['ap1']


def test_neither_a_backlog_nor_an_earlier_run_passes_for_the_present():
    signals = SignalHistory()
    signals.add(batch(5, [-50.0, -50.0]))
    signals.add(batch(6, [-50.0, -50.0], run='second', backlog=True))
    assert (signals.trace('tag1'), signals.heard_anchors()) == ({'ap1': [], 'ap2': []}, [])
