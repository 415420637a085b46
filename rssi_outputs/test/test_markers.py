"""What RViz is given to draw."""

from pathlib import Path

from rssi_common.overview import overview_of
from rssi_common.vehicle import parse_vehicle
from rssi_msgs import msg
from rssi_outputs.markers.drawing import draw


def test_rviz_gets_each_of_many_packages_apart_and_only_inside_ones_in_the_box():
    vehicle = parse_vehicle(Path('vehicle.yaml'), b'{version: 1, name: Van}')
    regions = ['rear', 'yard', '', *['interior'] * 97]
    packages = [msg.PackageState(name=f'p{n}', region=region) for n, region in enumerate(regions)]
    shapes = draw(vehicle, overview_of(msg.AlarmState(packages=packages)))
    places = {shape.centre for shape in shapes if shape.group == 'packages'}
    assert len(places) == 100
    assert sum(0 < x < vehicle.box.length_m for x, _, _ in places) == 97
