"""The box and the anchors that a survey was made with, and how a vehicle differs from them."""

import math
from dataclasses import asdict, dataclass

from rssi_common.vehicle import Vehicle

TOLERANCE_M = 0.05


@dataclass(frozen=True)
class Layout:
    """The measures that a model depends on. One that is not known is left out, or empty."""

    box: dict[str, float]
    anchors: dict[str, tuple[float, ...]]  # the position of each

    @classmethod
    def of(cls, vehicle: Vehicle) -> 'Layout':
        """Return the layout that the vehicle file gives."""
        positions = {name: tuple(each.position_m) for name, each in vehicle.anchors.items()}
        return cls(asdict(vehicle.box), positions)

    def changes(self, vehicle: Vehicle) -> list[str]:
        """Return in words each way in which the vehicle differs now."""
        now = Layout.of(vehicle)
        found = [
            f'box.{name} was {self.box[name]:g} and is {metres:g}'
            for name, metres in now.box.items()
            if abs(self.box.get(name, metres) - metres) > TOLERANCE_M
        ]
        found += [f'anchor {name} is new' for name in now.anchors if name not in self.anchors]
        for name, before in self.anchors.items():
            after = now.anchors.get(name)
            if after is None:
                found.append(f'anchor {name} is gone')
            elif before and after and math.dist(before, after) > TOLERANCE_M:
                found.append(f'anchor {name} has moved')
        return found

    def completed(self, vehicle: Vehicle) -> 'Layout':
        """Return this layout, with what it does not know taken from an unchanged vehicle."""
        now = Layout.of(vehicle)
        positions = {name: known or now.anchors[name] for name, known in self.anchors.items()}
        return Layout(now.box | self.box, positions)
