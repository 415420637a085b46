"""The console's node: it passes messages to the web server's thread, and reports its health."""

import ssl
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription

from rssi_common.background_file import BackgroundFile
from rssi_common.causes import Cause
from rssi_common.from_messages import shipment_from_message
from rssi_common.operators import Attempts
from rssi_common.overview import STALE_S
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.ros.health import ERROR, OK, WARN, Status
from rssi_common.ros.node import VehicleNode, notice
from rssi_common.ros.to_messages import event_message
from rssi_common.vehicle import Vehicle
from rssi_console.ros.custody_api import CustodyApi
from rssi_console.web import certificate, tls
from rssi_console.web.app import ActionHandler, ConsoleApp, PageExtension
from rssi_console.web.consignment_upload import ConsignmentUpload
from rssi_console.web.history import journalled_alarms
from rssi_console.web.server import WebServer
from rssi_console.web.sessions import SESSIONS_FILE, SessionStore
from rssi_console.web.settings import ConsoleSettings
from rssi_console.web.survey_api import SurveyApi
from rssi_console.web.view_model import ViewModel
from rssi_msgs import msg

KEEP_SCANS_S = 30.0  # after the last poll, so that a reload keeps the plots


class ConsoleNode(VehicleNode[ConsoleSettings]):
    """The node that serves the console.

    While no page is open, it does not subscribe to scans and does not decode the alarm state.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(ConsoleSettings, **options)
        decode = partial(deserialize_message, message_type=topics.ALARM.type)
        self._view = ViewModel(self.vehicle, decode)
        self._survey = SurveyApi(self._view)
        handlers: dict[str, ActionHandler] = {
            'custody': CustodyApi(self, self._view).handle,
            'consignment': ConsignmentUpload().handle,
            'survey': self._survey.handle,
        }
        self._sessions_file = BackgroundFile(self.vehicle.data_path / SESSIONS_FILE)
        sessions = SessionStore(self.settings.login_s, self._sessions_file.save)
        with suppress(OSError):
            sessions.restore(self._sessions_file.path.read_bytes(), time.monotonic())
        self._wrong_logins = self.advertise(topics.WRONG_LOGINS)
        self._app = ConsoleApp(
            self.settings, self._view, self._survey, handlers, sessions, self._on_wrong_login
        )
        self._certificate: tls.Certificate | None = None
        self._certificate_file = BackgroundFile(self.vehicle.keys_path / certificate.FILE_NAME)
        self._server = WebServer(
            self._app.application(self.create_extension()),
            self.settings.host,
            self.settings.port,
            self._tls,
        )
        self._scans: Subscription | None = None
        self._logged_health: Status | None = None

        self.subscribe(topics.ALARM, self._on_alarm, raw=True)
        self.subscribe(topics.SHIPMENT, self._on_shipment)
        self.subscribe(topics.EVENTS, partial(self._server.submit, self._view.on_event))
        self.watch_vehicle_file(self._on_vehicle)
        self.every(1.0, self._on_timer)
        self.report_status(self._status)
        self.health.add('page', self._health)
        threading.Thread(target=self._load_alarm_history, name='history', daemon=True).start()

    @property
    def page_is_open(self) -> bool:
        """Whether any browser shows the page."""
        return _within(STALE_S, self._app.polled_s)

    def create_extension(self) -> PageExtension | None:
        """Return the controls that a subclass adds to the page."""
        return None

    def close(self) -> None:
        self._server.close()
        self._survey.close()
        self._sessions_file.close()
        self._certificate_file.close()

    def _tls(self) -> ssl.SSLContext | None:
        if not self.settings.https:
            return None
        found = self._certificate or certificate.stored_certificate(self.vehicle, self.settings)
        if not found:
            found = certificate.self_signed_certificate(self.vehicle, self.settings)
            self._certificate_file.save(found.pem)
        self._certificate = found
        return found.context

    def _on_wrong_login(self, operator: str, address: str) -> None:
        detail = f'console login from {address}'
        self._wrong_logins.publish(notice(Cause.AUTHENTICATION_FAILED, detail, subject=operator))

    def _load_alarm_history(self) -> None:
        alarms = [event_message(event) for event in journalled_alarms(self.vehicle.data_path)]
        self._server.submit(self._view.events.add_earlier_alarms, alarms)

    def _on_alarm(self, serialised: bytes) -> None:
        self._server.submit(self._view.on_alarm, serialised, time.monotonic())

    def _on_shipment(self, message: msg.Shipment) -> None:
        self._server.submit(self._view.on_shipment, shipment_from_message(message))

    def _on_scans(self, batch: msg.RssiScanArray) -> None:
        self._server.submit(self._view.signals.add, batch)
        self._server.submit(self._survey.on_scans, batch)

    def _on_vehicle(self, vehicle: Vehicle) -> None:
        self._view.vehicle = vehicle

    def _on_timer(self) -> None:
        self._server.submit(self._app.logins.sessions.expire, time.monotonic())
        wanted = _within(KEEP_SCANS_S, self._app.polled_s) or self._survey.training
        if wanted and not self._scans:
            self._scans = self.subscribe(topics.SCANS, self._on_scans)
        elif self._scans and not wanted:
            self.destroy_subscription(self._scans)
            self._scans = None
            self._server.submit(self._survey.close)
        if (status := self._health()) != self._logged_health:
            self._logged_health = status
            self.get_logger().info(status.message)

    def _status(self) -> tuple[bool, list[msg.Notice]]:
        problems = {
            Cause.OUTPUT_FAILED: self._server.problem,
            Cause.AUTHENTICATION_FAILED: (
                'too many wrong logins'
                if _within(Attempts.WINDOW_S, self._app.logins.lockout_s)
                else ''
            ),
        }
        notices = [notice(cause, why, subject='console') for cause, why in problems.items() if why]
        return _within(STALE_S, self._app.audible_s), notices

    def _health(self) -> Status:
        if not self._server.port:
            return Status(ERROR, f'the page is not served: {self._server.problem or "starting"}')
        url = self.settings.url(self._server.port)
        message, values = f'serving {url}', {'url': url}
        if self._certificate:
            values['fingerprint'] = self._certificate.fingerprint
            message += f' with the certificate of SHA-256 fingerprint {values["fingerprint"]}'
        if self._certificate_file.problem:
            return Status(WARN, f'{message}, which cannot be saved for the next start', values)
        return Status(OK, message, values)


def _within(seconds: float, moment_s: float) -> bool:
    return time.monotonic() - moment_s < seconds


def main() -> None:
    spin(ConsoleNode)


if __name__ == '__main__':
    main()
