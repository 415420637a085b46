"""Pass an operator's actions on to the detector's services."""

import asyncio
from collections.abc import Callable
from typing import Any

from rclpy.client import Client
from rclpy.node import Node

from rssi_common.errors import UserError
from rssi_common.ros import topics
from rssi_console.web.acknowledgement import packages_to_acknowledge
from rssi_console.web.forms import Form
from rssi_console.web.sessions import LoginSession
from rssi_console.web.view_model import ViewModel
from rssi_msgs import msg

ANSWER_S = 10.0


def _packages(form: Form) -> dict[str, Any]:
    return {'packages': [form.text('package')] if form.text('package') else []}


def _reason(form: Form) -> dict[str, Any]:
    return {'reason': form.text('reason')}


def _release(form: Form) -> dict[str, Any]:
    return _reason(form) | {'duration_s': 60.0 * form.integer('minutes')}


_FIELDS: dict[str, Callable[[Form], dict[str, Any]]] = {
    topics.ARM.name: lambda form: _packages(form) | {'force': form.flag('force')},
    topics.DISARM.name: lambda form: (
        _packages(form)
        | _release(form)
        | {name: form.flag(name) for name in ('delivered', 'tag_removed')}
    ),
    topics.ACKNOWLEDGE.name: _reason,
    topics.AUTHORIZE_REMOVAL.name: lambda form: _release(form) | {'package': form.text('package')},
    topics.DECLARE_MISSING.name: lambda form: _packages(form) | _reason(form),
    topics.RECOVER.name: lambda form: _packages(form) | _reason(form),
    topics.REPLACE_TAG.name: lambda form: _reason(form) | {'package': form.text('package')},
    topics.APPROVE_EDITS.name: _reason,
}


class CustodyApi:
    """The web API for custody. Each action calls one of the detector's services."""

    def __init__(self, node: Node, view: ViewModel) -> None:
        self._view = view
        self._clients: dict[str, Client] = {
            service.name: node.create_client(service.type, service.name)
            for service in topics.SERVICES
            if service.name in _FIELDS
        }

    async def handle(self, name: str, form: Form, session: LoginSession) -> dict[str, Any]:
        """Return the detector's answer, as JSON values."""
        if name not in self._clients:
            raise UserError('There is no such action.')
        client = self._clients[name]
        credential = msg.Credential(operator_name=session.operator, secret=session.secret or '')
        request = client.srv_type.Request(credential=credential, **_FIELDS[name](form))
        if not client.service_is_ready():
            raise UserError('The detector is not running, so nothing was done.')
        if name == topics.ACKNOWLEDGE.name:
            shown = form.words('shown')
            request.packages = packages_to_acknowledge(self._view.overview(), shown)
        if name == topics.APPROVE_EDITS.name:
            pending = (self._view.overview() or {}).get('pending_edits', ())
            if form.words('shown') != set(' '.join(pending).split()):
                raise UserError('The edits have changed. Read them, then approve again.')
        loop, answered = asyncio.get_running_loop(), asyncio.Event()
        future = client.call_async(request)
        future.add_done_callback(lambda _: loop.call_soon_threadsafe(answered.set))
        try:
            await asyncio.wait_for(answered.wait(), ANSWER_S)
        except asyncio.TimeoutError:
            client.remove_pending_request(future)
            raise UserError('The detector did not answer. Check whether it took effect.') from None
        answer = future.result()
        not_ready = answer.not_ready if name == topics.ARM.name else []
        return {'success': answer.success, 'message': answer.message, 'not_ready': not_ready}
