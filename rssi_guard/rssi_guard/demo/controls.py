"""The topics by which the console's page plays with the simulated truck."""

from std_msgs.msg import Bool, String

from rssi_common.ros.topics import HEARTBEAT, Topic

# Each play is a method of rssi_sim's World, with its narration.
PACKAGE_PLAYS = {
    'steal': 'A thief opens the doors and carries off {}.',
    'bag': 'A thief wraps {} in shielding.',
    'restack': 'The crew moves {} within the box.',
    'put_back': 'The crew puts {} back.',
}
ANCHOR_PLAYS = {'kill_anchor': 'Anchor {} dies.', 'revive_anchor': 'Anchor {} comes back.'}

PLAYS = {
    play: Topic(f'demo/{play}', String, HEARTBEAT, 'The name of the package or anchor.')
    for play in PACKAGE_PLAYS | ANCHOR_PLAYS
}
WATCHED = Topic('demo/watched', Bool, HEARTBEAT, 'Each second: whether a browser shows the page.')

MODULES = {
    'console': 'rssi_guard.ros.demo_console'
}  # for the supervisor to run in place of its own
