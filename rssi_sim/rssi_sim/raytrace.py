"""Trace a vehicle with Sionna RT and save its maps of mean path loss.

    python -m rssi_sim.raytrace rssi_sim/rssi_sim/data/vehicles.yaml A maps_A.npz

This needs sionna-rt, which nothing else does, and takes minutes.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import mitsuba
import numpy as np
from numpy.typing import NDArray
from ruamel.yaml import YAML
from scipy.ndimage import gaussian_filter
from sionna import rt
from tqdm import tqdm

from rssi_common.storage import replacing
from rssi_sim.truck import MAPS_VERSION, Floats, anchor_names

VEHICLES_VERSION = 1
FREQUENCY_HZ = 2.437e9
CELL_M = 0.2
SEAM_M = 0.015  # the gap around and between shut doors
RAYS = 200_000
RUNS = 5  # their median removes the spikes that grazing rays leave
BOUNCES = 18

# Thickness in m, relative permittivity and conductivity in S/m. The metal loses about 15% at each
# bounce, which stands for lining and cargo.
MATERIALS = {
    'metal': (0.02, 1.0, 50.0),
    'glass_fibre': (0.004, 4.5, 0.02),
    'ground': (1.0, 5.2, 0.1),
}

Corner = tuple[float, float]
Quad = list[tuple[float, float, float]]


@dataclass(frozen=True)
class TruckGeometry:
    """An entry of vehicles.yaml."""

    box: list[float]
    floor: float
    walls: str
    door_degrees: float
    anchors: list[list[float]]


def _upright(a: Corner, b: Corner, low: float, high: float) -> Quad:
    return [(*a, low), (*b, low), (*b, high), (*a, high)]


def _level(x0: float, x1: float, side: float, z: float) -> Quad:
    return [(x0, -side, z), (x1, -side, z), (x1, side, z), (x0, side, z)]


def _shell(body: TruckGeometry, doors_open: bool) -> list[Quad]:
    """Return the walls, roof and doors."""
    length, width, height = body.box
    low, high, side = body.floor, body.floor + height, width / 2
    quads = [_upright((0, y), (length, y), low, high) for y in (side, -side)]
    quads += [_upright((length, side), (length, -side), low, high), _level(0, length, side, high)]
    swing = np.radians(body.door_degrees if doors_open else 0)
    leaf = side - 1.5 * SEAM_M
    for sign in (1, -1):
        hinge = (0, sign * (side - SEAM_M))
        edge = (-leaf * np.sin(swing), hinge[1] - sign * leaf * np.cos(swing))
        quads.append(_upright(hinge, edge, low + SEAM_M, high - SEAM_M))
    return quads


def _chassis(body: TruckGeometry) -> list[Quad]:
    """Return the cab and the floor."""
    length, side = body.box[0], body.box[1] / 2
    back, front, roof = length + 0.2, length + 1.8, body.floor + 1.2
    cab = [(back, side), (front, side), (front, -side), (back, -side), (back, side)]
    walls = [_upright(a, b, 0.4, roof) for a, b in pairwise(cab)]
    return [*walls, _level(0, length, side, body.floor), _level(back, front, side, roof)]


def _mesh(name: str, quads: Sequence[Quad]) -> Any:
    corners = np.asarray(quads, np.float32).reshape(-1, 3)
    first = np.arange(0, len(corners), 4)[:, None]
    faces = (first + np.array([0, 1, 2, 0, 2, 3])).astype(np.uint32)
    mesh = mitsuba.Mesh(name, len(corners), faces.size // 3)
    parameters = mitsuba.traverse(mesh)
    parameters['vertex_positions'] = corners.ravel()
    parameters['faces'] = faces.ravel()
    parameters.update()
    return mesh


def _scene(body: TruckGeometry, doors_open: bool) -> Any:
    parts = {
        'shell': (_shell(body, doors_open), body.walls),
        'chassis': (_chassis(body), 'metal'),
        'road': ([_level(-40, 40, 40, 0)], 'ground'),
    }
    scene = rt.load_scene()
    scene.frequency = FREQUENCY_HZ
    for name, (quads, made_of) in parts.items():
        properties = MATERIALS[made_of]
        material = rt.RadioMaterial(f'{name}-material', *properties, scattering_coefficient=0.3)
        scene.edit(add=rt.SceneObject(_mesh(name, quads), name, radio_material=material))
    antenna = rt.PlanarArray(num_rows=1, num_cols=1, pattern='iso', polarization='V')
    scene.tx_array = scene.rx_array = antenna
    for name, position in zip(anchor_names(len(body.anchors)), body.anchors, strict=True):
        scene.add(rt.Transmitter(name, position))
    return scene


def _plane(scene: Any, body: TruckGeometry, xs: Floats, ys: Floats, z: float, seed: int) -> Floats:
    """Return the path gain from each anchor to each cell at one height."""
    solved = rt.RadioMapSolver()(
        scene,
        center=[float(xs.mean()), 0, float(z)],
        orientation=[0, 0, 0],
        size=[len(xs) * CELL_M - 1e-3, len(ys) * CELL_M - 1e-3],
        cell_size=[CELL_M, CELL_M],
        samples_per_tx=RAYS,
        max_depth=BOUNCES,
        diffuse_reflection=True,
        diffraction=True,
        edge_diffraction=True,
        refraction=body.walls != 'metal',
        seed=seed,
    )
    return np.nan_to_num(solved.path_gain.numpy().transpose(0, 2, 1))


def _smooth(gain: Floats, distance: Floats, within: NDArray[np.bool_]) -> Floats:
    """Average out the noise of few rays, more widely with distance, and never through a wall."""

    def blur(mask: NDArray[np.bool_], cells: float) -> Floats:
        weight = gaussian_filter(mask.astype(float), cells)
        return gaussian_filter(gain * mask, (0, cells, cells)) / np.maximum(weight, 1e-12)

    far = np.clip((distance - 1.5) / 4, 0, 1)
    outside = (1 - far) * blur(~within, 0.8) + far * blur(~within, 3.0) + 0.01 * blur(~within, 6.0)
    return np.where(within, blur(within, 0.6), outside)


def trace(body: TruckGeometry) -> dict[str, Any]:
    """Return the content of a maps file."""
    length, width, _ = body.box
    xs = np.arange(-12 + CELL_M / 2, length + 4, CELL_M)
    ys = np.arange(-8 + CELL_M / 2, 8, CELL_M)
    zs = np.array([0.2, 0.55, *(body.floor + np.array([0.15, 0.55, 1.05]))])
    x, y = np.meshgrid(xs, ys, indexing='ij')
    footprint = (x > 0) & (x < length) & (abs(y) < width / 2)
    scenes = [_scene(body, doors_open) for doors_open in (False, True)]
    gain = np.empty((len(scenes), len(xs), len(ys), len(zs), len(body.anchors)))
    for doors, level in tqdm(list(product(range(len(scenes)), range(len(zs)))), unit='plane'):
        within = footprint & (zs[level] > body.floor)
        planes = (_plane(scenes[doors], body, xs, ys, zs[level], seed) for seed in range(RUNS))
        runs = [_smooth(plane, np.hypot(x, y), within) for plane in planes]
        gain[doors, :, :, level] = np.median(runs, axis=0).transpose(1, 2, 0)
    loss_db = np.clip(-10 * np.log10(gain + 1e-13), 0, 127)
    return {
        'version': MAPS_VERSION,
        'loss_half_db': np.round(2 * loss_db).astype(np.uint8),
        'x': xs,
        'y': ys,
        'z': zs,
        'box': body.box,
        'floor': body.floor,
        'anchors': body.anchors,
    }


def main() -> None:
    """Trace the vehicle that the command line names."""
    parser = argparse.ArgumentParser(description='Trace the maps of a simulated vehicle.')
    parser.add_argument('vehicles', type=Path, help='a file like data/vehicles.yaml')
    parser.add_argument('name', help='a vehicle in it')
    parser.add_argument('out', type=Path, help='the maps file to write')
    args = parser.parse_args()
    described = YAML(typ='safe').load(args.vehicles)
    if described['version'] != VEHICLES_VERSION:
        parser.error(f'{args.vehicles}: this release reads only version {VEHICLES_VERSION}')
    if args.name not in described['vehicles']:
        parser.error(f'{args.vehicles} has no vehicle {args.name!r}')
    maps = trace(TruckGeometry(**described['vehicles'][args.name]))
    with replacing(args.out) as file:
        np.savez_compressed(file, **maps)


if __name__ == '__main__':
    main()
