"""What one event changes in a shipment's stops, packages and deliveries."""

from contextlib import suppress
from dataclasses import replace

from rssi_common.events import Event, Kind
from rssi_common.shipment import Package, Shipment, Stop
from rssi_common.versioned import MALFORMED
from rssi_records.report.model import Delivery, PackageSummary, ShipmentSummary, StopSummary

_PLANS = (Kind.SHIPMENT_STARTED, Kind.SHIPMENT_UPDATED, Kind.SHIPMENT_CLOSED)
_OF_STOP = (Kind.STOP_BEGUN, Kind.STOP_ENDED, Kind.STOP_CANCELLED)


def follow_shipment(shipment: ShipmentSummary, event: Event) -> None:
    """Apply any event of a shipment."""
    shipment.name, shipment.id = event.shipment, event.shipment_id
    shipment.vehicle, shipment.end = event.vehicle, event.stamp
    if event.kind in _PLANS:
        with suppress(*MALFORMED):  # the record is marked as edited
            shipment.plan = Shipment.from_dict(event.data)
        visited = {name: stop for name, stop in shipment.stops.items() if stop.begun}
        shipment.stops = {
            stop.name: replace(visited.pop(stop.name, StopSummary(stop)), planned=stop)
            for stop in shipment.plan.stops
        } | visited
        shipment.closed = event if event.kind == Kind.SHIPMENT_CLOSED else shipment.closed
    elif event.kind in _OF_STOP:
        stop = shipment.stops.setdefault(event.stop, StopSummary(Stop(event.stop)))
        if event.kind == Kind.STOP_BEGUN:
            stop.begun = stop.begun or event
        elif event.kind == Kind.STOP_ENDED:
            stop.ended = event
        elif not stop.ended:
            stop.begun = None


def follow_package(shipment: ShipmentSummary, event: Event, custody: str | None) -> bool:
    """Apply an event that may give its package a custody. Return whether it did."""
    package = shipment.package(event.package)
    if package.custody == 'delivered' and event.kind == Kind.LISTED:
        if not package.unlisted:  # the same package is back aboard, and begins a new journey
            package.delivery.came_back = event
        shipment.superseded.append(shipment.packages.pop(event.package))
        package = shipment.package(event.package)
    if custody:
        package.unlisted = custody == 'unlisted'
        package.unlisted_at_close = package.unlisted and bool(shipment.closed)
        is_new = event.kind == Kind.LISTED and not package.sequence
        package.missing_before = custody == 'missing' and (is_new or package.missing_before)
    _follow_delivery(package, event, custody)
    if package.custody == 'delivered' and custody in (None, 'unlisted'):
        return False  # its record stands, whatever its tag does next
    shipment.set_tag(package, event.tag, event.stamp)
    package.sequence, package.custody = event.sequence, custody or package.custody
    package.last_inside = event.last_inside or package.last_inside
    if event.kind in (Kind.LISTED, Kind.PACKAGE_UPDATED):
        package.declared = Package(event.package, description=event.detail)
        with suppress(*MALFORMED):  # journals of version 0.2.0 have no data
            package.declared = Package.from_dict(event.data)
    return bool(custody)


def _follow_delivery(package: PackageSummary, event: Event, custody: str | None) -> None:
    delivery = package.delivery
    if event.kind == Kind.SIGNED_OFF:
        package.delivery = Delivery(signed_off=event)
    elif event.kind == Kind.DELIVERED:
        package.delivery = Delivery(left=event) if delivery.left else replace(delivery, left=event)
    elif event.kind == Kind.RECEIVER_CORRECTED:
        delivery.corrected = event
    elif event.kind == Kind.PICKED_UP:
        package.picked_up = event
    elif event.kind == Kind.KEPT_ABOARD:
        package.kept_aboard = event
    elif custody in (None, 'unlisted', 'signed_off'):
        return
    elif delivery.left:
        delivery.came_back = delivery.came_back or event
    else:  # it was signed off, but did not leave
        package.delivery = Delivery()
