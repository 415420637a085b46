import hashlib
import io
import shutil

import numpy as np
import pytest

from rssi_common.errors import UserError
from rssi_common.readings import write_readings
from rssi_common.truth_file import read_truths, write_truths
from rssi_sim import generate
from rssi_sim.suites import SUITES
from rssi_sim.truck import DATA, Truck


def digest(file):
    return hashlib.sha256(file.getvalue()).hexdigest()[:16]


# Every published figure comes from these streams. A change here makes them all incomparable.
@pytest.mark.parametrize(
    ('vehicle', 'anchors', 'expected'),
    [
        ('A', 9, ['8499a37842c25710', 'e7374161a8657581', '666c2c887f90b4c9']),
        ('B', 6, ['62807834748e2eb9', 'beb978c5d7da1e84', '2888d2d17a118bbe']),
        ('C', 9, ['7b62b7a6a54ad5a6', '78e659ccb576214b', '532f73e178896e1b']),
    ],
)
def test_physics_and_random_streams_are_pinned(vehicle, anchors, expected):
    truck = Truck(vehicle)
    survey, readings, truths = files = [io.BytesIO() for _ in range(3)]
    write_readings(survey, generate.survey(truck, anchors, points=40, seed=1))
    shipments = list(generate.shipments(truck, anchors, generate.mix(2.4, 2), seed=2))
    for shipment in shipments:
        write_readings(readings, shipment.readings, header=shipment is shipments[0])
    write_truths(truths, [shipment.truth for shipment in shipments])
    assert [digest(file) for file in files] == expected


@pytest.mark.parametrize(
    ('name', 'expected'),
    [
        ('events', 'a73ab3d6582553e3'),
        ('wander', 'dd3e36cd95fbbeef'),
        ('held_out', '06b7c3b79e3c976d'),
    ],
)
def test_the_other_suites_are_pinned(name, expected):
    suite, file = SUITES[name], io.BytesIO()
    for one in generate.shipments(Truck('B'), 9, generate.mix(0.5, 1, suite), 2, suite.overlay):
        write_readings(file, one.readings, header=not file.tell())
    assert digest(file) == expected


def test_an_anchor_that_was_not_traced_is_refused():
    with pytest.raises(UserError, match='its maps have 10 anchors, not 11'):
        generate.survey(Truck('C'), 11, points=4)


def test_the_truth_file_keeps_what_scoring_needs(tmp_path):
    truths = [shipment.truth for shipment in generate.shipments(Truck(), 6, generate.mix(1, 1), 0)]
    with open(tmp_path / 'episodes.csv', 'wb') as file:
        write_truths(file, truths)

    def scored(truth):
        return truth.point, truth.kind, truth.seconds, truth.theft_s, truth.earliest_s

    assert list(map(scored, read_truths(tmp_path / 'episodes.csv'))) == list(map(scored, truths))


def test_a_vehicle_may_be_given_by_its_maps(tmp_path):
    shutil.copy(DATA / 'maps_B.npz', tmp_path)
    by_path, by_name = (generate.survey(Truck(n), 9, 4) for n in (tmp_path / 'maps_B.npz', 'b'))
    assert np.array_equal(by_path.rssi, by_name.rssi, equal_nan=True)


def test_bad_maps_are_refused(tmp_path):
    np.savez(tmp_path / 'newer.npz', version=2)
    np.savez(tmp_path / 'other.npz', x=1)
    (tmp_path / 'text.npz').write_text('text')
    causes = {'newer': 'version 1', 'other': 'not the maps', 'text': 'not the', 'none': 'A, B, C'}
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            Truck(tmp_path / f'{name}.npz')
