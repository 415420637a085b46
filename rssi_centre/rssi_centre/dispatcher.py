"""Sends the messages that the escalation chain has made due, without waiting for any of them."""

import logging
import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor

from rssi_centre import contacts
from rssi_centre.escalation import Escalation
from rssi_centre.fleet import FleetMonitor
from rssi_centre.incidents import IncidentKind
from rssi_centre.settings import Contact
from rssi_common import notifications
from rssi_common.errors import explain
from rssi_common.mqtt import topic_name

AT_ONCE = 8  # messages to one contact, so that a contact that hangs holds up no other

_log = logging.getLogger(__name__)


class Dispatcher:
    """The threads that send. Call `step` from the thread that holds the database."""

    def __init__(self, fleet: FleetMonitor, escalation: Escalation) -> None:
        self._fleet, self._escalation = fleet, escalation
        chain = fleet.settings.contacts
        for contact in chain:
            contacts.check_url(contact)
        self._threads = ThreadPoolExecutor(max(1, AT_ONCE * len(chain)), 'contact')
        self._sending: dict[Contact, dict[int, tuple[sqlite3.Row, Future[str]]]] = {
            contact: {} for contact in chain
        }

    def step(self, now: float) -> None:
        """Store the results that have come, and start what is due. The caller commits."""
        for contact, sending in self._sending.items():
            for number in [number for number, (_, future) in sending.items() if future.done()]:
                incident, future = sending.pop(number)
                self._on_result(contact, incident, future.result(), now)
        self._escalation.advance(now)
        for contact, sending in self._sending.items():
            for incident in self._escalation.due(contact, AT_ONCE, now):
                if incident['id'] not in sending and len(sending) < AT_ONCE:
                    message = self._message(contact, incident)
                    future = self._threads.submit(contacts.send, contact, message)
                    sending[incident['id']] = incident, future

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _message(self, contact: Contact, incident: sqlite3.Row) -> contacts.ContactMessage:
        vehicle = self._fleet.vehicles.get(topic_name(incident['vehicle']))
        losses = self._fleet.incidents.losses(incident['id'])
        position = vehicle.position if vehicle else None
        return contacts.message_about(incident, losses, position, contact.details)

    def _on_result(self, contact: Contact, incident: sqlite3.Row, problem: str, now: float) -> None:
        if problem:
            _log.warning('incident %d: %s was not told: %s', incident['id'], contact.name, problem)
            self._escalation.on_failed(incident['id'], contact, problem, now)
            return
        is_first = self._escalation.on_sent(incident['id'], contact, now)
        vehicle = self._fleet.vehicles.get(topic_name(incident['vehicle']))
        if is_first and vehicle and incident['kind'] == IncidentKind.LOSS:
            try:
                notifications.append(vehicle.mirror.folder, now, contact.name, incident['id'])
            except OSError as error:  # the database has it too
                _log.warning('%s', explain(error))
