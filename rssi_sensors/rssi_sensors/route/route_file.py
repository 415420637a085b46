"""The reader of route planners' files: GPX, GeoJSON and KML."""

import codecs
import io
import json
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import gpxpy
import numpy as np
import polyline
import shapely
from gpxpy.gpx import GPXException
from shapely.geometry import shape

from rssi_common.errors import UserError
from rssi_common.events import Position
from rssi_common.shipment import MAX_ROUTE_CHARACTERS, MAX_STOPS
from rssi_sensors.route.geometry import leg_lengths_m, unwrapped

MAX_BYTES = 50_000_000
LONG_LEG_M = 5000
TOLERANCE_DEG = 5e-5  # points that change the line by under 6 m are left out
_BAD_CONTENT = (
    *(AttributeError, IndexError, KeyError, RecursionError, TypeError, ValueError),
    *(ElementTree.ParseError, GPXException, shapely.errors.ShapelyError),
)


@dataclass(frozen=True)
class PlannedRoute:
    """A route, and the places that its file names."""

    encoded: str  # as Shipment.route
    places: Mapping[str, Position]
    length_m: float
    longest_leg_m: float

    @property
    def notes(self) -> list[str]:
        """What the operator should check."""
        notes = [f'The route is {self.length_m / 1000:.1f} km long.']
        if self.longest_leg_m > LONG_LEG_M:
            leg_km = self.longest_leg_m / 1000
            notes.append(f'It has a straight line of {leg_km:.1f} km. Check that it is a road.')
        return notes


@dataclass
class _FileContent:
    """The geometry in a file, as (latitude, longitude)."""

    line: list[tuple[float, float]] = field(default_factory=list)
    places: dict[str, tuple[float, float]] = field(default_factory=dict)

    def add(self, name: object, geometry: Any) -> None:
        """Add a shapely geometry. Lines are joined in order, and areas are left out."""
        for part in getattr(geometry, 'geoms', ()):
            self.add(name, part)
        if geometry.geom_type == 'LineString':
            self.line += [(y, x) for x, y in shapely.get_coordinates(geometry).tolist()]
        elif geometry.geom_type == 'Point' and name:
            self.places[str(name)] = geometry.y, geometry.x


def read_route(path: Path) -> PlannedRoute:
    """Read a file. Raise UserError with the cause if it has no usable route."""
    with open(path, 'rb') as file:
        return parse_route(path.name, file.read(MAX_BYTES + 1))


def parse_route(name: str, data: bytes) -> PlannedRoute:
    """Return the route in a file's content. The content, not the name, says which format it is."""
    try:
        return _planned(_content(data))
    except UserError as error:
        raise UserError(f'{name}: {error}') from None
    except _BAD_CONTENT as error:
        cause = f'{error} is missing' if isinstance(error, KeyError) else str(error)
        raise UserError(f'{name}: not valid GPX, GeoJSON or KML: {cause:.200}') from error


def _content(data: bytes) -> _FileContent:
    if len(data) > MAX_BYTES:
        raise UserError(f'larger than the limit of {MAX_BYTES:,} bytes')
    if data.startswith(b'PK'):
        raise UserError('this is a ZIP or KMZ archive. Unpack it, and give the file inside')
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if not data:
        raise UserError('the file is empty')
    if b'<' not in data[:4]:
        return _from_geojson(json.loads(data))
    root = ElementTree.fromstring(data)  # this follows the file's declared encoding
    kind = root.tag.rpartition('}')[2]
    if kind == 'gpx':
        return _from_gpx(root)
    if kind == 'kml':
        if root.tag == 'kml':  # fastkml finds nothing without a namespace
            root.set('xmlns', 'http://www.opengis.net/kml/2.2')
        return _from_kml(ElementTree.tostring(root))
    raise UserError(f'this XML file begins with <{kind:.40}>, not with <gpx> or <kml>')


def _from_gpx(root: ElementTree.Element) -> _FileContent:
    for element in root.iter():  # gpxpy takes only text, and finds no tag that has a prefix
        element.tag = element.tag.rpartition('}')[2]
    gpx = gpxpy.parse(ElementTree.tostring(root, encoding='unicode'))
    tracked: list[Any] = [
        p for track in gpx.tracks for segment in track.segments for p in segment.points
    ]
    routed: list[Any] = [point for route in gpx.routes for point in route.points]
    named = [*routed, *gpx.waypoints]
    return _FileContent(
        [(point.latitude, point.longitude) for point in max(tracked, routed, key=len)],
        {point.name: (point.latitude, point.longitude) for point in named if point.name},
    )


def _from_kml(data: bytes) -> _FileContent:
    warnings.filterwarnings('ignore', 'Package `lxml` missing')  # only writing needs it
    from fastkml import KML, Placemark  # slow, and the other formats do not need it
    from fastkml.exceptions import FastKMLError
    from fastkml.utils import find_all

    content = _FileContent()
    try:
        placemarks: list[Any] = list(find_all(KML.parse(io.BytesIO(data)), of_type=Placemark))
        for placemark in placemarks:
            if geometry := placemark.geometry:
                content.add(placemark.name, shape(geometry))
    except FastKMLError as error:
        raise ValueError(error.__cause__ or error) from error
    return content


def _from_geojson(document: Any) -> _FileContent:
    if not isinstance(document, dict) or 'type' not in document:
        raise UserError('this JSON file is not GeoJSON: it has no "type"')
    content = _FileContent()
    for feature in _features(document):
        if geometry := feature['geometry']:
            properties = {k.lower(): v for k, v in (feature.get('properties') or {}).items()}
            content.add(properties.get('name') or properties.get('title'), shape(geometry))
    return content


def _features(document: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    if document['type'] == 'FeatureCollection':
        yield from document['features']
    else:
        yield document if document['type'] == 'Feature' else {'geometry': document}


def _planned(content: _FileContent) -> PlannedRoute:
    if len(content.line) < 2:
        raise UserError('it has no line of two or more points. Export the route or the track')
    for latitude, longitude in [*content.line, *content.places.values()]:
        if not (abs(latitude) <= 90 and abs(longitude) <= 360):
            raise UserError(
                f'latitude {latitude:g}, longitude {longitude:g} is not on the earth. '
                'Use WGS 84 degrees. GeoJSON and KML have the longitude first'
            )
    line = unwrapped(content.line)
    simple = shapely.simplify(shapely.LineString(line), TOLERANCE_DEG, preserve_topology=False)
    rows = shapely.get_coordinates(simple)
    rows[:, 1] = _wrapped(rows[:, 1])
    encoded = polyline.encode(rows.tolist())
    if len(encoded) > MAX_ROUTE_CHARACTERS:
        raise UserError(f'the route has {len(rows):,} bends, which is too many. Divide it')
    legs_m = leg_lengths_m(line)
    places = list(content.places.items())[:MAX_STOPS]
    return PlannedRoute(
        encoded,
        {' '.join(name.split()): Position(y, float(_wrapped(x))) for name, (y, x) in places},
        float(legs_m.sum()),
        float(legs_m.max()),
    )


def _wrapped(longitude_deg: Any) -> Any:
    return np.where(abs(longitude_deg) <= 180, longitude_deg, (longitude_deg + 180) % 360 - 180)
