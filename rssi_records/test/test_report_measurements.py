"""The report's plots of the count rate and the temperature."""

import re

from rssi_common.causes import Level
from rssi_common.events import Event
from rssi_records.report.charts import WIDTH
from rssi_records.report.measurements import MAX_POINTS, Series


def test_a_long_trip_is_thinned_and_shows_its_fall_gap_and_alarm():
    series = Series('dose')
    for second in range(20_000):
        if series.is_due(second) and not 5000 < second < 5500:
            series.add(second, {'count_rate_cps': 20 if second < 15_000 else 10})
    series.add_event(Event('raised', stamp=15_000, level=Level.ALARM, cause='dose_fell'))
    assert MAX_POINTS / 2 <= len(series.points) <= MAX_POINTS
    assert set(series.as_json()['expected_cps']) == {None}

    chart = series.chart(None)
    heights = {text: y for y, text in chart.y_ticks}
    drawn = [float(y) for y in re.findall(r',([\d.]+)', chart.lines['measured'])]
    assert (drawn[0], drawn[-1]) == (heights['20'], heights['10'])
    assert (chart.lines['measured'].count('M'), chart.lines['expected']) == (2, '')
    assert chart.spans == [('alarm', 0.75 * WIDTH, 0.25 * WIDTH)]
