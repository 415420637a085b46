"""The methods, and the file of a model: saving, loading and checking."""

from collections.abc import Callable
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from movement_detector.inference import upgrade
from movement_detector.inference.archive import read_archive, write_archive
from movement_detector.inference.classifier import NoveltyDetector, RegionClassifier, Scaling
from movement_detector.inference.features import AnchorStatistics, FeatureSpec
from movement_detector.inference.forecast import Forecast
from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.parameters import Model as Model
from movement_detector.inference.temporal import MAX_LOG_ODDS, Smoothing, TemporalModel, Thresholds
from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR, MAX_ANCHORS
from rssi_filter.gaussian import SIGMAS_LIMITS, WINDOW_LIMITS

WATCH = 'watch'
PAPER = 'paper'
REGIONS_ONLY = 'regions'  # a quick fit for comparisons, which is never saved
METHODS = (WATCH, PAPER)
DEFAULT_METHOD = WATCH
MAX_REGIONS = 100

Numbers = TypeVar('Numbers', Thresholds, Smoothing, Forecast)


def save_model(path: str | Path, model: Model) -> None:
    """Write a model, replacing `path` in one step."""
    header = {name: getattr(model, name) for name in _HEADER_CHECKS}
    scaling = model.classifier.scaling
    arrays = {'centre': scaling.centre, 'scale': scaling.scale}
    arrays |= _layers('classifier', model.classifier.network)
    if (novelty := model.classifier.novelty) and (temporal := model.temporal) and model.forecast:
        arrays |= _layers('watcher', temporal.network)
        arrays |= {'atlas.centres': novelty.centres, 'atlas.spreads': novelty.spreads}
        arrays |= {
            'hearing.centre': temporal.statistics.centre,
            'hearing.weight': temporal.statistics.weight,
            'hearing.rise': temporal.statistics.rise,
        }
        arrays['hearing.floor'] = np.array([temporal.statistics.floor], np.float32)
        header |= {'features': asdict(temporal.features), 'smoothing': asdict(temporal.smoothing)}
        header |= {'thresholds': asdict(temporal.thresholds), 'forecast': asdict(model.forecast)}
    write_archive(path, header, arrays)


def load_model(path: str | Path) -> Model:
    """Read a model, and check every part of it."""
    header, arrays = read_archive(path)
    try:
        return _assemble(header, arrays)
    except KeyError as error:
        raise UserError(f'{path}: the model lacks {error}; train it again') from None
    except _Unfit as error:
        raise UserError(f"{path}: '{error}' in the model is not valid; train it again") from None


class _Unfit(Exception):
    """Names a part of a model that is out of range, or does not fit the rest."""


def _require(fits: object, part: str) -> None:
    if not fits:
        raise _Unfit(part)


def _names(value: Any, most: int) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(name, str) and name for name in value)
        and 0 < len(set(value)) == len(value) <= most
    )


_HEADER_CHECKS: dict[str, Callable[[Any], bool]] = {
    'method': lambda value: value in METHODS,
    'anchors': lambda value: _names(value, MAX_ANCHORS),
    'regions': lambda value: _names(value, MAX_REGIONS) and INTERIOR in value and len(value) > 1,
    'window': lambda value: type(value) is int and 1 <= value <= WINDOW_LIMITS[1],
    'sigmas': lambda value: type(value) in (int, float) and 0 < value <= SIGMAS_LIMITS[1],
    'round_s': lambda value: type(value) in (int, float) and 0.001 <= value <= 3600,
}


def _layers(name: str, network: Mlp) -> dict[str, Floats]:
    weights = {f'{name}.weight{i}': weight for i, weight in enumerate(network.weights)}
    return weights | {f'{name}.bias{i}': bias for i, bias in enumerate(network.biases)}


def _network(arrays: dict[str, Floats], name: str, inputs: int, outputs: int) -> Mlp:
    layers = range(sum(key.startswith(f'{name}.weight') for key in arrays))
    network = Mlp(
        tuple(arrays[f'{name}.weight{i}'] for i in layers),
        tuple(arrays[f'{name}.bias{i}'] for i in layers),
    )
    _require(network.maps(inputs, outputs), name)
    return network


def _array(arrays: dict[str, Floats], name: str, *shape: int, least: float = -np.inf) -> Floats:
    array = arrays[name]
    _require(array.shape == shape and array.size and array.min() >= least, name)
    return array


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e6


def _section(
    header: dict[str, Any], name: str, kind: type[Numbers | FeatureSpec]
) -> dict[str, Any]:
    values = header[name]
    _require(isinstance(values, dict) and set(values) == {f.name for f in fields(kind)}, name)
    return dict(values)


def _numbers(header: dict[str, Any], name: str, kind: type[Numbers]) -> Numbers:
    values = _section(header, name, kind)
    _require(all(map(_is_number, values.values())), name)
    return kind(**values)


def _feature_spec(header: dict[str, Any]) -> FeatureSpec:
    values = _section(header, 'features', FeatureSpec)
    for name, usual in asdict(FeatureSpec()).items():
        numbers = [values[name]]
        if isinstance(usual, tuple):
            _require(isinstance(values[name], list) and len(values[name]) == len(usual), 'features')
            numbers = values[name]
            values[name] = tuple(numbers)
        _require(all(_is_number(number) and number >= 0 for number in numbers), 'features')
    spec = FeatureSpec(**values)
    _require(min(spec.time_constants) >= 0.1, 'features')
    return spec


def _temporal(header: dict[str, Any], arrays: dict[str, Floats], count: int) -> TemporalModel:
    version, thresholds = header['version'], _numbers(header, 'thresholds', Thresholds)
    _require(0 <= thresholds.doubt < thresholds.alarm < MAX_LOG_ODDS, 'thresholds')
    _require(0 <= thresholds.trust <= 1, 'thresholds')
    if version < 3:
        spec = FeatureSpec(**upgrade.FEATURES_BEFORE_3)
        smoothing, rise = upgrade.smoothing_before_3(thresholds.alarm), np.zeros(count, np.float32)
    else:
        spec, smoothing = _feature_spec(header), _numbers(header, 'smoothing', Smoothing)
        rise = _array(arrays, 'hearing.rise', count)
    statistics = AnchorStatistics(
        _array(arrays, 'hearing.centre', count),
        _array(arrays, 'hearing.weight', count, least=1e-3),
        rise,
        _array(arrays, 'hearing.floor', 1).item(),
    )
    network = _network(arrays, 'watcher', *upgrade.network_sizes(version, count))
    network = upgrade.widened(network, version, count)
    return TemporalModel(statistics, spec, network, smoothing, thresholds)


def _assemble(header: dict[str, Any], arrays: dict[str, Floats]) -> Model:
    for name, check in _HEADER_CHECKS.items():
        _require(check(header[name]), name)
    anchors, regions = tuple(header['anchors']), tuple(header['regions'])
    count, watches = len(anchors), header['method'] == WATCH
    scaling = Scaling(_array(arrays, 'centre', count), _array(arrays, 'scale', count, least=0.1))
    network = _network(arrays, 'classifier', 2 * count if watches else count, len(regions))
    model = Model(
        method=header['method'],
        anchors=anchors,
        regions=regions,
        window=header['window'],
        sigmas=float(header['sigmas']),
        round_s=float(header['round_s']),
        classifier=RegionClassifier(scaling, network),
    )
    if not watches:
        return model
    clusters = arrays['atlas.centres'].size // count
    novelty = NoveltyDetector(
        *(_array(arrays, f'atlas.{n}', clusters, count) for n in ('centres', 'spreads'))
    )
    return replace(
        model,
        classifier=RegionClassifier(scaling, network, novelty),
        temporal=_temporal(header, arrays, count),
        forecast=_numbers(header, 'forecast', Forecast),
    )
