"""Pass an operator's actions on to the detector's services."""

import asyncio
import json
from typing import Any

from rclpy.client import Client
from rclpy.node import Node

from rssi_common.errors import UserError
from rssi_common.overview import Overview
from rssi_common.ros import topics
from rssi_common.ros.to_messages import shipment_message
from rssi_common.shipment import Shipment
from rssi_common.versioned import MALFORMED
from rssi_console.web.forms import Form
from rssi_console.web.sessions import LoginSession
from rssi_console.web.shown import check_alarms_were_shown, load_id, packages_to_acknowledge
from rssi_console.web.view_model import ViewModel
from rssi_msgs import msg

ANSWER_S = 10.0


class CustodyApi:
    """The web API for custody. Each action calls the detector's service of that name.

    A form has the fields of the request, but `minutes` in place of `duration_s`. It also says what
    the page showed: the ids of the alarms in `shown`, and `load_id` or `edits` where they matter.
    """

    def __init__(self, node: Node, view: ViewModel) -> None:
        self._view = view
        self._clients: dict[str, Client] = {
            service.name: node.create_client(service.type, service.name)
            for service in topics.SERVICES
        }

    async def handle(self, name: str, form: Form, session: LoginSession) -> dict[str, Any]:
        """Return the detector's answer, as JSON values."""
        if name not in self._clients:
            raise UserError('There is no such action.')
        client, overview = self._clients[name], self._view.overview()
        credential = msg.Credential(operator_name=session.operator, secret=session.secret or '')
        request = client.srv_type.Request(credential=credential)
        for field, kind in request.get_fields_and_field_types().items():
            if field != 'credential':
                setattr(request, field, _value(form, field, kind))
        if not overview or not client.service_is_ready():
            raise UserError('The detector is not running, so nothing was done.')
        if name == topics.ACKNOWLEDGE.name:
            request.packages = packages_to_acknowledge(overview, set(form.texts('shown')))
        else:
            named = {*getattr(request, 'packages', ()), getattr(request, 'package', '')} - {''}
            _check_unchanged(name, form, named, overview)
        loop, answered = asyncio.get_running_loop(), asyncio.Event()
        future = client.call_async(request)
        future.add_done_callback(lambda _: loop.call_soon_threadsafe(answered.set))
        try:
            await asyncio.wait_for(answered.wait(), ANSWER_S)
        except asyncio.TimeoutError:
            client.remove_pending_request(future)
            raise UserError('The detector did not answer. Check whether it took effect.') from None
        answer = future.result()
        not_ready = getattr(answer, 'not_ready', [])
        return {'success': answer.success, 'message': answer.message, 'not_ready': not_ready}


def _value(form: Form, field: str, kind: str) -> object:
    if field == 'duration_s':
        return 60.0 * form.integer('minutes')
    if field == 'shown':  # the detector checks nothing if this is empty
        return form.texts(field) or ['none']
    if field == 'shipment':
        return _shipment(form.long_text(field))
    return {'string': form.text, 'boolean': form.flag, 'sequence<string>': form.texts}[kind](field)


def _shipment(text: str) -> msg.Shipment:
    try:
        stored = json.loads(text)
        json.dumps(stored, ensure_ascii=False).encode()  # ROS takes only text that is valid UTF-8
        return shipment_message(Shipment.from_dict(stored))
    except MALFORMED:
        raise UserError('The shipment is malformed. Choose the file again.') from None


def _check_unchanged(name: str, form: Form, names: set[str], overview: Overview) -> None:
    check_alarms_were_shown(overview, names, set(form.texts('shown')))
    if not names and form.text('load_id') not in ('', load_id(overview)):
        raise UserError('Nothing was done. The shipment has changed: cancel, and look again.')
    pending = overview.pending_edits
    if name == topics.APPROVE_EDITS.name and form.long_text('edits') != '\n'.join(pending):
        raise UserError('The edits have changed. Cancel, read them, then approve again.')
