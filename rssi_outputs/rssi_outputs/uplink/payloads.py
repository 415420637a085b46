"""The JSON that goes to the broker, shortened where the broker's packet size demands it."""

import json
from collections.abc import Iterable
from typing import Any

from rssi_common.errors import UserError

VERSION = 1
_EVENT_ESSENTIALS = ('id', 'sequence', 'kind', 'level', 'cause')
_LEVEL_RANKS = {'alarm': 1, 'warning': 2, 'fault': 4}
_ROOM_FOR_COUNTS = 8  # bytes by which the members of `omitted` can grow

Payload = dict[str, Any]


def encode(payload: Payload, max_bytes: int) -> bytes:
    """Return the JSON of a payload that cannot be shortened."""
    encoded = _json({'version': VERSION, **payload})
    if len(encoded) > max_bytes:
        raise UserError(f'its packet size leaves {max_bytes} bytes, which is too little')
    return encoded


def encode_event(event: Payload, max_bytes: int) -> bytes:
    """Return an event's JSON. To fit, its `detail` is cut, and then its longest members go."""
    while _size(event) > max_bytes and event['detail']:
        event = event | {'detail': event['detail'][: len(event['detail']) // 2], 'shortened': True}
    for name in sorted(event, key=lambda name: (name == 'package', -len(_json(event[name])))):
        if _size(event) > max_bytes and name not in _EVENT_ESSENTIALS:
            event = {key: event[key] for key in event if key != name} | {'shortened': True}
    return encode(event, max_bytes)


def encode_state(state: Payload, max_bytes: int) -> bytes:
    """Return a state's JSON. To fit, it keeps what needs a person most, and counts the rest."""
    whole = state | {'omitted': {'packages': 0, 'conditions': 0}}
    if _size(whole) <= max_bytes:
        return encode(whole, max_bytes)
    short: Payload = whole | {'packages': {}, 'conditions': [], 'last_inside': {}}
    room = max_bytes - _size(short) - _ROOM_FOR_COUNTS
    ranked = [(_rank([each]), None, each) for each in state['conditions']]
    ranked += [(_package_rank(each), name, each) for name, each in state['packages'].items()]
    for _, name, item in sorted(ranked, key=lambda entry: entry[0]):
        seen = state['last_inside'].get(name)
        room -= len(_json([item] if name is None else [name, item, name, seen]))
        if room < 0:
            break
        if name is None:
            short['conditions'].append(item)
        else:
            short['packages'][name], short['last_inside'][name] = item, seen
    short['omitted'] = {name: len(state[name]) - len(short[name]) for name in whole['omitted']}
    return encode(short, max_bytes)


def _rank(conditions: Iterable[Payload]) -> int:
    """Sounding alarms are 0, and the higher the rank, the less urgent."""
    ranks = (
        0
        if each['level'] == 'alarm' and not each['acknowledged_by']
        else _LEVEL_RANKS.get(each['level'], 4)
        for each in conditions
    )
    return min(ranks, default=5)


def _package_rank(package: Payload) -> int:
    by_custody = {'missing': 0, 'guarded': 5, 'delivered': 6}.get(package['custody'], 3)
    return min(_rank(package['conditions']), by_custody) if package['conditions'] else by_custody


def _size(payload: Payload) -> int:
    return len(_json({'version': VERSION, **payload}))


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(',', ':')).encode()
