"""Prints what the firmware makes of the inputs in the file of test vectors, as JSON."""

import json
import struct
import sys
from binascii import hexlify, unhexlify

import hardware  # noqa: F401
import identity
import store
import wire
from session import BoardSession, record

with open(sys.argv[1]) as file:
    vectors = json.load(file)
tag, lines = vectors['tag'], vectors['lines']
now = tag['uptime_ms']

store.write('boot', tag['boot'] - 1)
identity.FIRMWARE = tag['firmware']
board = identity.BoardIdentity(wire.TAG, tag)
board.dropped = tag['backlog_dropped']
session = BoardSession(board, unhexlify(vectors['board_nonce']))
made = {'hello': session.hello, 'proof': session.receive(lines['nonce'].encode(), now)}
session.receive(lines['setup'].encode(), now)
session.receive(lines['challenge'].encode(), now)

key = wire.HmacKey(unhexlify(vectors['anchors'][0]['key']))
frames, heard = [], b''
for each in vectors['beacons_of_ap1']:
    frames.append(wire.beacon(key, key.mac(b'id')[:4], each['boot'], each['ticks']))
    heard += struct.pack('Bb', 0, each['dbm']) + frames[-1][6:]
live = record(now + 200, tag['battery_mv'], wire.MEASURED, heard)
made['round'] = session.report(b'R', session.challenge, live)
stored = record(now - 10_000, tag['battery_mv'], 7, struct.pack('bb', -61, wire.NOT_HEARD))
made['backlog'] = session.report(b'S', session.challenge, stored)

refused = 0
challenge = lines['challenge'].encode()
for line in [challenge, made['round'], b'', b'$', b'$C\xff'] + [
    challenge[:cut] + b'A' + challenge[cut + 1 :] for cut in range(len(challenge))
]:
    try:
        session.receive(line, now)
    except ValueError:
        refused += 1

print(
    json.dumps(
        {
            'lines': {name: line.decode() for name, line in made.items()},
            'frames': [hexlify(frame).decode() for frame in frames],
            'ids': hexlify(session.ids).decode(),
            'seal': session.seal_number,
            'refused': refused,
        }
    )
)
