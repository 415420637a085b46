"""The container of a model file: a NumPy archive of float arrays and one JSON header.

Nothing in it is ever unpickled, and it cannot unpack to more than `MAX_BYTES`.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from movement_detector.inference.mlp import Floats
from rssi_common.errors import UserError
from rssi_common.storage import write_atomic

FORMAT = 'rssi-guard model'
VERSION = 3
MAX_BYTES = 32 << 20
MAX_MAGNITUDE = 1e6
_HEADER = 'header.json'


def write_archive(
    path: str | Path, header: Mapping[str, Any], arrays: Mapping[str, Floats]
) -> None:
    """Write the archive. The same content always gives the same bytes."""
    members = {_HEADER: json.dumps({'format': FORMAT, 'version': VERSION, **header}).encode()}
    for name, array in arrays.items():
        np.save(member := io.BytesIO(), np.ascontiguousarray(array, '<f4'))
        members[f'{name}.npy'] = member.getvalue()
    with zipfile.ZipFile(packed := io.BytesIO(), 'w') as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    write_atomic(path, packed.getvalue())


def is_archive(path: str | Path) -> bool:
    """Say whether a file begins as a model of any version does, even if the rest is damaged."""
    with open(path, 'rb') as file:
        start = file.read(64)
    return start.startswith(b'PK') and _HEADER.encode() in start


def read_archive(path: str | Path) -> tuple[dict[str, Any], dict[str, Floats]]:
    """Return the header and the arrays, which hold only numbers of a sane size."""
    with open(path, 'rb') as file:
        packed = file.read(MAX_BYTES + 1)
    try:
        members = _unzip(packed)
        header = json.loads(members.pop(_HEADER))
        ours = header['format'] == FORMAT and type(header['version']) is int
    except Exception:  # each of zipfile's decompressors has errors of its own
        ours = False
    if not ours:
        raise UserError(f'{path}: not a model, or a damaged one; `rssi-guard train` makes a model')
    if not 1 <= header['version'] <= VERSION:
        advice = 'update rssi-guard' if header['version'] > VERSION else 'train it again'
        raise UserError(
            f'{path}: the model has format version {header["version"]}, and this program reads '
            f'versions 1 to {VERSION}; {advice}'
        )
    arrays = {}
    for name, content in members.items():
        try:
            arrays[name.removesuffix('.npy')] = _array(content)
        except Exception:  # NumPy parses an array's header as Python, with all of its errors
            raise UserError(f'{path}: {name!r} in the model is damaged; train it again') from None
    return header, arrays


def _unzip(packed: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        members = archive.infolist()
        if max(len(packed), sum(member.file_size for member in members)) > MAX_BYTES or any(
            member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            for member in members
        ):
            raise ValueError('it may unpack to too much')
        return {
            member.filename: archive.open(member).read(member.file_size + 1) for member in members
        }


def _array(content: bytes) -> Floats:
    """Read an .npy file, allocating no more than it really holds."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    array = np.frombuffer(stream.read(), '<f4').reshape(shape).astype(np.float32)
    if by_column or dtype != '<f4' or not (np.abs(array) < MAX_MAGNITUDE).all():
        raise ValueError('not an array of ordinary floats')
    return array
