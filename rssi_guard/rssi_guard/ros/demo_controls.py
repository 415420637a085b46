"""The topics by which the console's page controls the simulated truck."""

from std_msgs.msg import Bool, String

from rssi_common.ros.topics import HEARTBEAT, Topic

# Each action is a method of rssi_sim's World, with its description.
PACKAGE_ACTIONS = {
    'steal': 'A thief opens the doors and carries off {}.',
    'bag': 'A thief wraps {} in shielding.',
    'restack': 'The crew moves {} within the box.',
    'put_back': 'The crew puts {} back.',
}
ANCHOR_ACTIONS = {'kill_anchor': 'Anchor {} dies.', 'revive_anchor': 'Anchor {} comes back.'}

ACTIONS = {
    action: Topic(f'demo/{action}', String, HEARTBEAT, 'The name of the package or anchor.')
    for action in PACKAGE_ACTIONS | ANCHOR_ACTIONS
}
PAGE_OPEN = Topic('demo/watched', Bool, HEARTBEAT, 'Each second: whether a browser shows the page.')

# The modules that the supervisor starts in place of the usual ones.
MODULES = {'console': 'rssi_guard.ros.demo_console'}
