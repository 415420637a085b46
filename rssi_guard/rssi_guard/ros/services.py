"""A call to one of the detector's services, in an operator's name."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rssi_common.ros.client import Client
from rssi_common.ros.to_messages import shipment_message
from rssi_common.ros.topics import SERVICES
from rssi_common.shipment import Shipment
from rssi_msgs.msg import Credential


class ServiceResult(NamedTuple):
    """The fields of a response that the command prints."""

    success: bool
    message: str
    not_ready: Sequence[str]


def call_detector(
    namespace: str, name: str, operator: str, secret: str, fields: Mapping[str, object]
) -> ServiceResult:
    """Call the service with this name, and wait for its response."""
    service = next(each for each in SERVICES if each.name == name)
    credential = Credential(operator_name=operator, secret=secret)
    fields = {
        key: shipment_message(value) if isinstance(value, Shipment) else value
        for key, value in fields.items()
    }
    with Client(namespace) as client:
        response = client.call(service, service.type.Request(credential=credential, **fields))
    return ServiceResult(response.success, response.message, getattr(response, 'not_ready', ()))
