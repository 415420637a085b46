"""Run the guide in a terminal, on a running vehicle's topics."""

import select
import sys

from rssi_common.errors import UserError
from rssi_common.overview import overview_of
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_console.survey.guide import Phase, SurveyGuide
from rssi_console.survey.scans import feed_scans
from rssi_console.survey.store import SurveyStore
from rssi_console.survey.terminal import HELP, SurveyTerminal

DRIVER_S = 15.0
_LONGEST_LINE = 200


def guide_in_terminal(store: SurveyStore, client: Client, by: str) -> None:
    """Return when the installer quits, or the model is in service."""
    scans, alarm = client.listen(topics.SCANS, keep=500), client.listen(topics.ALARM, keep=1)

    def guarded() -> bool:
        state = alarm.latest
        return state is not None and any(p.guarded for p in overview_of(state).packages)

    guide = SurveyGuide(store, guarded)
    terminal = SurveyTerminal(guide, by)
    print(f'Surveying {store.vehicle.name} with tag {store.data.tag}. Type:\n{HELP}')
    # Unbuffered, so that `select` sees every line that has not been read yet.
    with open(sys.stdin.fileno(), 'rb', buffering=0, closefd=False) as keyboard:
        try:
            while guide.phase is not Phase.IN_SERVICE:
                feed_scans(guide, scans.wait_for(timeout=DRIVER_S))
                terminal.show()
                if select.select([keyboard], [], [], 0)[0]:
                    try:
                        line = keyboard.readline(_LONGEST_LINE).decode()
                    except UnicodeDecodeError:
                        print('That line is not UTF-8 text. Type it again.')
                        continue
                    if not line or line.strip().lower() == 'quit':
                        return
                    terminal.on_line(line)
        except TimeoutError:
            raise UserError(
                f'no scans in namespace {client.namespace}. Start `rssi-guard run` there, and run '
                'this again: the survey so far is saved'
            ) from None
        finally:
            guide.stop()
    terminal.show()
