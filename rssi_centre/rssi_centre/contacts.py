"""The text of a message to a contact, and sending it through Apprise."""

import logging
import re
import sqlite3
from collections.abc import Sequence
from datetime import datetime, timezone
from typing import NamedTuple

import apprise

from rssi_centre.incidents import IncidentKind, ReportedLoss
from rssi_centre.settings import Contact
from rssi_common.causes import Cause, in_words
from rssi_common.errors import UserError
from rssi_common.events import Position

SEND_S = 30.0
MAX_NAMED = 10  # packages in one message

TITLES = {
    IncidentKind.LOSS: 'Alarm',
    IncidentKind.SILENCE: 'Vehicle silent',
    IncidentKind.CENTRE: 'Broker out of reach',
    IncidentKind.JOURNAL: 'Journal does not match',
}
_KNOWN_CAUSES = {cause.value for cause in Cause}
# A chat service may read markup, a mention or a link in any other character of a package's name.
_NOT_PLAIN = re.compile(r'[^\w ,+-]|_')


class ContactMessage(NamedTuple):
    """What one contact is sent."""

    title: str
    body: str


TEST_MESSAGE = ContactMessage(
    'rssi-guard: test', 'This is a test of the escalation chain. There is no incident.'
)


def message_about(
    incident: sqlite3.Row, losses: Sequence[ReportedLoss], position: Position | None, details: bool
) -> ContactMessage:
    """Return the message. Without `details` it has no text that the vehicle sent.

    A package's name can name its nuclide, so it counts as a detail, like the position.
    """
    title = ': '.join(filter(None, [TITLES[IncidentKind(incident['kind'])], incident['vehicle']]))
    found = datetime.fromtimestamp(incident['found_at'], timezone.utc)
    lines = [f'{title}. Incident {incident["id"]}, found at {found:%Y-%m-%d %H:%M:%S} UTC.']
    causes = (in_words(loss.cause) if loss.cause in _KNOWN_CAUSES else 'other' for loss in losses)
    if reason := '; '.join(sorted(set(causes))) or incident['detail']:
        lines.append(f'Reason: {reason}.')
    packages = sorted({loss.package for loss in losses} - {''})
    if details and packages:
        names = '; '.join(_NOT_PLAIN.sub('?', name) for name in packages[:MAX_NAMED])
        lines.append(f'Packages ({len(packages)}): {names}.')
    if details and position:
        lines.append(f'Last position: {position.latitude_deg:.5f}, {position.longitude_deg:.5f}.')
    if incident['closed_at']:
        lines.append(f'It is closed now: {incident["outcome"]}.')
    elif not incident['taken_by']:
        lines.append("Nobody has taken it yet. Open the control centre's page.")
    return ContactMessage(f'rssi-guard: {title}', '\n'.join(lines))


def check_url(contact: Contact) -> apprise.Apprise:
    """Return the service that a contact's URL names. The error omits the URL, which is secret."""
    logging.getLogger('apprise').propagate = False
    service = apprise.Apprise()
    if not service.add(contact.url):
        raise UserError(f'contact "{contact.name}": Apprise does not understand its url')
    return service


def send(contact: Contact, message: ContactMessage) -> str:
    """Send a message and wait for the result. Return the problem, or nothing if it has gone."""
    with check_url(contact).notify(
        message.body,
        message.title,
        apprise.NotifyType.WARNING,
        apprise.NotifyFormat.TEXT,
        timeout=SEND_S,
    ) as result:
        if result:
            return ''
        reasons = [entry.message for entry in result.logs()]
    return (reasons[-1] if reasons else 'it gave no reason')[:200]
