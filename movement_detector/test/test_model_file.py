"""A model file loads as it was saved, and a bad one gets one message."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from movement_detector.inference.archive import MAX_BYTES, VERSION
from movement_detector.inference.estimator import Estimator
from movement_detector.model import load_model, save_model
from rssi_common.errors import UserError
from rssi_sim import DEMO_MODEL

with zipfile.ZipFile(DEMO_MODEL) as archive:
    MEMBERS = {name: archive.read(name) for name in archive.namelist()}
HEADER = json.loads(MEMBERS['header.json'])

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)


@pytest.fixture(scope='module')
def path(tmp_path_factory):
    return tmp_path_factory.mktemp('models') / 'truck.npz'


def rewrite(path, changes):
    with zipfile.ZipFile(path, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as changed:
        for name, content in (MEMBERS | changes).items():
            if content is not None:
                changed.writestr(name, content)


def header(**changes):
    return {'header.json': json.dumps(HEADER | changes)}


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def refusal(path):
    """Return the message, or nothing if the model loads and then works."""
    try:
        model = load_model(path)
    except UserError as error:
        message = str(error)
    else:
        rssi = np.full((1, 3, len(model.anchors)), -60, np.float32)
        Estimator(model).step(np.arange(1), np.array([[0, 0.2, 0.4]]), rssi, rssi)
        return ''
    assert message.startswith(f'{path}: ')
    assert '\n' not in message
    return message


def test_saving_a_loaded_model_gives_the_same_content(path):
    save_model(path, load_model(DEMO_MODEL))
    with zipfile.ZipFile(path) as saved:
        assert {name: saved.read(name) for name in saved.namelist()} == MEMBERS


@pytest.mark.parametrize(
    ('changes', 'words'),
    [
        (header(version=VERSION + 1), 'update rssi-guard'),
        (header(anchors=['ap1'] * 9), "'anchors'"),
        (header(regions=['a', 'b', 'c', 'd']), "'regions'"),
        (header(thresholds=HEADER['thresholds'] | {'alarm': float('nan')}), "'thresholds'"),
        (header(thresholds=HEADER['thresholds'] | {'alarm': 50}), "'thresholds'"),
        (header(features=HEADER['features'] | {'time_constants': [0, 1, 2, 3, 4]}), "'features'"),
        (header(features=HEADER['features'] | {'transient_db': [1]}), "'features'"),
        (header(smoothing={}), "'smoothing'"),
        ({'header.json': '[' * 100_000}, 'not a model'),
        ({'watcher.bias1.npy': None}, 'lacks'),
        ({'watcher.weight0.npy': npy(np.zeros((3, 3), np.float32))}, "'watcher'"),
        ({'scale.npy': npy(np.zeros(9, np.float32))}, "'scale'"),
        ({'centre.npy': npy(np.full(9, np.nan, np.float32))}, "'centre.npy'"),
        (
            {
                'centre.npy': MEMBERS['centre.npy'].replace(
                    b'(9,), }' + b' ' * 12, b'(9999999999999,), }'
                )
            },
            'centre',
        ),
        ({'padding.npy': bytes(MAX_BYTES)}, 'not a model'),
    ],
    ids=lambda value: value if isinstance(value, str) else '',
)
def test_a_bad_part_is_named(path, changes, words):
    rewrite(path, changes)
    assert words in refusal(path)


def test_nothing_in_a_model_is_ever_run(path):
    proof = path.with_name('ran')

    class Trap:
        def __reduce__(self):
            return Path.touch, (proof,)

    rewrite(path, {'centre.npy': npy(np.array([Trap()], object))})
    assert 'damaged' in refusal(path)
    path.write_bytes(pickle.dumps(Trap()))
    assert 'not a model' in refusal(path)
    assert not proof.exists()


@given(data=st.data())
def test_damaged_bytes_never_crash(path, data):
    content = bytearray(DEMO_MODEL.read_bytes())
    places = st.integers(0, len(content) - 1)
    for place in data.draw(st.lists(places | st.integers(-1200, -1), max_size=4)):
        content[place] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[: data.draw(st.none() | places)])
    refusal(path)


@settings(max_examples=150)
@given(key=st.sampled_from(sorted(HEADER)), value=JSON)
def test_any_header_is_refused_or_works(path, key, value):
    rewrite(path, header(**{key: value}))
    refusal(path)


@given(
    name=st.sampled_from(sorted(set(MEMBERS) - {'header.json'})),
    shape=st.lists(st.sampled_from([0, 1, 4, 9, 32]), max_size=3),
)
def test_any_array_is_refused_or_works(path, name, shape):
    rewrite(path, {name: npy(np.ones(shape, np.float32))})
    refusal(path)
