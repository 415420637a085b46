"""The console's node, with controls for the simulated truck on its page."""

from pathlib import Path
from typing import Any

from std_msgs.msg import Bool, String

from rssi_common.errors import UserError
from rssi_common.ros.entry import spin
from rssi_console.ros.node import ConsoleNode
from rssi_console.web.app import PageExtension
from rssi_console.web.forms import Form
from rssi_console.web.sessions import LoginSession
from rssi_guard.ros import demo_controls
from rssi_sim.day import SAMPLE_CONSIGNMENT
from rssi_sim.plays import PLAYS

SCRIPT = Path(__file__).parents[1] / 'demo' / 'static' / 'extension.js'


class DemoConsoleNode(ConsoleNode):
    """A console that publishes each press of a demo control, and whether its page is open."""

    def create_extension(self) -> PageExtension | None:
        if not self.settings.demo:
            return None
        publishers = {name: self.advertise(demo_controls.play_topic(name)) for name in PLAYS}
        watched = self.advertise(demo_controls.PAGE_OPEN)
        self.every(1.0, lambda: watched.publish(Bool(data=self.page_is_open)))
        in_dialog = self.advertise(demo_controls.IN_DIALOG)
        shown: dict[str, Any] = {'plays': PLAYS, 'sample': SAMPLE_CONSIGNMENT.read_text()}
        self.subscribe(demo_controls.INSTRUCTION, lambda text: shown.update(instruction=text.data))

        def describe(poll: Form) -> dict[str, Any]:
            if poll.flag('in_dialog'):
                in_dialog.publish(Bool(data=True))
            return dict(shown)

        async def handle(name: str, form: Form, _: LoginSession) -> dict[str, Any]:
            if name not in publishers:
                raise UserError('There is no such action.')
            publishers[name].publish(String(data=form.text('subject')))
            return {'success': True, 'message': ''}

        return PageExtension('demo', handle, describe, SCRIPT)


if __name__ == '__main__':
    spin(DemoConsoleNode)
