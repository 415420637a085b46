"""The members of the heartbeat that say where the vehicle is, and what its counter measures."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from rssi_common.from_messages import position_from_message
from rssi_outputs.uplink.payloads import Payload

if TYPE_CHECKING:
    from rssi_msgs import msg

WHEREABOUTS = ('position', 'speed_mps', 'heading_deg', 'dose')


def whereabouts(state: msg.AlarmState) -> Payload:
    """Return these members. What is unknown is None."""
    position = position_from_message(state.position)
    measured = {
        report.sensor: {each.name: each.value for each in report.measurements}
        for report in state.sensors
    }
    return {
        'position': position and asdict(position),
        'speed_mps': measured.get('route', {}).get('speed_mps'),
        'heading_deg': measured.get('route', {}).get('heading_deg'),
        'dose': measured.get('dose') or None,
    }
