"""The topics between the console's page and the simulated truck."""

from std_msgs.msg import Bool, String

from rssi_common.ros.topics import HEARTBEAT, LATCHED, Topic

PAGE_OPEN = Topic('demo/watched', Bool, HEARTBEAT, 'Each second: whether a browser shows the page.')
IN_DIALOG = Topic('demo/in_dialog', Bool, HEARTBEAT, 'Repeated while a visitor fills in a form.')
INSTRUCTION = Topic('demo/instruction', String, LATCHED, 'In a rehearsal: what the crew should do.')

# The modules that the supervisor starts in place of the usual ones.
MODULES = {'console': 'rssi_guard.ros.demo_console'}


def play_topic(name: str) -> Topic[String]:
    """Return the topic that starts one of the demo's plays."""
    return Topic(f'demo/{name}', String, HEARTBEAT, 'The name of the package or anchor.')
