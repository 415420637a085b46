"""The report's track."""

from rssi_common.causes import Level
from rssi_common.events import Event, Position
from rssi_records.report.track import MAX_POINTS, WIDTH, TrackSection


def test_a_long_track_across_the_date_line_is_thinned_and_drawn_from_west_to_east():
    section = TrackSection()
    assert section.as_json() is None
    for second in range(10_000):
        place = Position(-17, (second / 10_000 + 359.5) % 360 - 180)
        level = Level.ALARM if second == 5000 else Level.WARNING
        section.add_event(Event('raised', stamp=second, position=place, level=level))
    assert MAX_POINTS / 2 <= len(section.as_json()['points']) <= MAX_POINTS
    drawing = section.drawing()
    assert [round(x / WIDTH, 2) for _, _, x, _ in drawing.marks] == [0, 1, 0.5]
    assert (drawing.scale_km, drawing.scale_width) == (10, 94)
