"""Route files as planners export them, and files that are no route."""

import json

import polyline
import pytest

from rssi_common.errors import UserError
from rssi_common.events import Position
from rssi_sensors.route.route_file import parse_route

GPX = """<?xml version="1.0" encoding="{}"?>
<gpx version="1.1" creator="planner" xmlns="http://www.topografix.com/GPX/1/1">
<wpt lat="48.2" lon="11.7"><name>Klinik Süd</name></wpt>
<rte><rtept lat="48.1" lon="11.5"/><rtept lat="48.2" lon="11.7"/></rte>
<trk><trkseg><trkpt lat="48.1" lon="11.5"><ele>5</ele></trkpt><trkpt lat="48.2" lon="11.5"/>
</trkseg><trkseg><trkpt lat="48.2" lon="11.7"/></trkseg></trk></gpx>"""
KML = """<kml xmlns="{}"><Document><Folder>
<Placemark><name>Klinik Süd</name><Point><coordinates>11.7,48.2,0</coordinates></Point></Placemark>
<Placemark><LineString><tessellate>1</tessellate><coordinates>
  11.5,48.1,0 11.5,48.2,0
  11.7,48.2,0
</coordinates></LineString></Placemark></Folder></Document></kml>"""
LINE = {'type': 'LineString', 'coordinates': [[11.5, 48.1], [11.5, 48.2], [11.7, 48.2]]}
POINT = {'type': 'Point', 'coordinates': [11.7, 48.2]}
FEATURES = [
    {'type': 'Feature', 'geometry': LINE, 'properties': None},
    {'type': 'Feature', 'geometry': None, 'properties': {}},
    {'type': 'Feature', 'geometry': POINT, 'properties': {'Name': 'Klinik Süd'}},
]
GEOJSON = json.dumps({'type': 'FeatureCollection', 'features': FEATURES})
FILES = {
    **{f'gpx {name}': GPX.format(name).encode(name) for name in ('utf-8', 'iso-8859-1', 'utf-16')},
    'kml': KML.format('http://www.opengis.net/kml/2.2').encode('utf-8-sig'),
    'old kml': KML.format('http://earth.google.com/kml/2.1').encode(),
    'plain kml': KML.replace(' xmlns="{}"', '').encode(),
    'geojson': GEOJSON.encode(),
    'geojson with a mark': GEOJSON.encode('utf-8-sig'),
}


@pytest.mark.parametrize('name', FILES)
def test_every_format_gives_the_same_route(name):
    route = parse_route(name, FILES[name])
    assert polyline.decode(route.encoded) == [(48.1, 11.5), (48.2, 11.5), (48.2, 11.7)]
    assert route.places == {'Klinik Süd': Position(48.2, 11.7)}
    assert route.length_m == pytest.approx(25_940, rel=0.01)


def test_a_line_that_is_cut_at_the_date_line_is_short():
    parts = [[[179.9, -17], [180, -17]], [[-180, -17], [-179.9, -17]]]
    route = parse_route('a', json.dumps({'type': 'MultiLineString', 'coordinates': parts}).encode())
    assert route.length_m == pytest.approx(21_270, rel=0.01)
    assert polyline.decode(route.encoded) == [(-17, 179.9), (-17, -179.9)]


@pytest.mark.parametrize(
    ('content', 'cause'),
    [
        (b' \n', 'empty'),
        (b'PK\x03\x04', 'Unpack it'),
        (FILES['gpx utf-8'][:-40], 'line 6'),
        (FILES['gpx utf-8'].replace(b'48.1', b'north'), 'north'),
        (FILES['kml'].replace(b'48.1', b'north'), 'north'),
        (b'<html/>', '<html>'),
        (b'lat,lon\n1,2', 'not valid GPX, GeoJSON or KML'),
        (b'[1]', 'not GeoJSON'),
        (b'[' * 100_000, 'not valid'),
        (b'{"type": "FeatureCollection"}', "'features' is missing"),
        (json.dumps(POINT).encode(), 'no line'),
        (GEOJSON.replace('48.1', '5330000').encode(), 'WGS 84'),
    ],
    ids=lambda value: value if isinstance(value, str) else '',
)
def test_a_bad_file_names_its_cause(content, cause):
    with pytest.raises(UserError, match=f'^monday: .*{cause}'):
        parse_route('monday', content)
