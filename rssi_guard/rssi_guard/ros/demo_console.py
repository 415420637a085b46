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

SCRIPT = Path(__file__).parents[1] / 'demo' / 'static' / 'extension.js'


class DemoConsoleNode(ConsoleNode):
    """A console that publishes each press of a demo control, and whether its page is open."""

    def create_extension(self) -> PageExtension | None:
        if not self.settings.demo:
            return None
        publishers = {name: self.advertise(topic) for name, topic in demo_controls.ACTIONS.items()}
        watched = self.advertise(demo_controls.PAGE_OPEN)
        self.every(1.0, lambda: watched.publish(Bool(data=self.page_is_open)))

        async def handle(name: str, form: Form, _: LoginSession) -> dict[str, Any]:
            if name not in publishers:
                raise UserError('There is no such action.')
            publishers[name].publish(String(data=form.text('subject')))
            return {'success': True, 'message': ''}

        return PageExtension('demo', handle, SCRIPT)


if __name__ == '__main__':
    spin(DemoConsoleNode)
