"""The operators' services: check an operator's credential, and turn the request into an action."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from movement_detector.custody.action import Action, ActionResult
from rssi_common.errors import UserError, explain
from rssi_common.from_messages import shipment_from_message
from rssi_common.operators import MAX_CHARACTERS, Attempts, Operators
from rssi_common.ros import topics
from rssi_common.ros.node import VehicleNode
from rssi_msgs import msg


class OperatorServices:
    """The service servers. `refused` is called with (service, name) for a wrong credential."""

    def __init__(
        self,
        node: VehicleNode[Any],
        perform: Callable[[Action], ActionResult],
        refused: Callable[[str, str], None],
    ) -> None:
        self._node, self._perform, self._refused = node, perform, refused
        self._attempts = Attempts()
        for service in topics.SERVICES:
            node.create_service(service.type, service.name, partial(self._serve, service.name))
        # The console checks its logins itself, and bounds their number.
        node.subscribe(
            topics.WRONG_LOGINS, lambda login: refused(login.detail, login.cause.subject)
        )

    def _serve(self, kind: str, request: Any, response: Any) -> Any:
        problem = self._check(kind, request.credential)
        outcome = ActionResult(False, problem) if problem else self._perform(_action(kind, request))
        response.success, response.message = outcome.success, outcome.message
        if outcome.not_ready:
            response.not_ready = list(outcome.not_ready)
        return response

    def _check(self, kind: str, credential: msg.Credential) -> str:
        name, now = credential.operator_name[: MAX_CHARACTERS + 1], time.monotonic()
        if not self._attempts.allowed(name, now):
            return 'too many wrong credentials; wait a minute'
        operators = Operators.in_force(self._node.vehicle)
        try:
            if operators.verify(name, credential.secret):
                return ''
            known = operators.names()
        except (UserError, OSError) as error:
            return explain(error)
        self._attempts.failed(name, now)
        self._refused(kind, name if name in known else '')  # an unknown name may be a secret
        if not known:
            return 'this vehicle has no operator yet; `rssi-guard operator` adds one'
        return 'wrong operator or secret'


def _action(kind: str, request: Any) -> Action:
    fields = request.get_fields_and_field_types()
    options = {name: getattr(request, name) for name in fields if name != 'credential'}
    if package := options.pop('package', ''):
        options['packages'] = [package, *options.get('packages', ())]
    if 'shipment' in options:  # only the detector gives ids
        options['shipment'] = replace(shipment_from_message(options['shipment']), id='')
    return Action(kind, request.credential.operator_name, **options)
