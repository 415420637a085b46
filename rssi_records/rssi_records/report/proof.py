"""Proofs of delivery: one page for each consignee, with nothing about the others."""

from collections import Counter
from collections.abc import Iterator

from rssi_records.report.model import PackageSummary, ShipmentSummary
from rssi_records.report.rendering import render
from rssi_records.report.sources import ReportContent


def by_consignee(shipment: ShipmentSummary) -> dict[str, list[PackageSummary]]:
    """Return the packages of each consignee, whose name may be spelt in any letter case.

    Without a consignee, the stop or else the receiver stands in. A package with none of them has
    its own name, because nothing says who else may see it. It is left out until it is delivered.
    """
    spellings, groups = dict[str, str](), dict[str, list[PackageSummary]]()
    for package in shipment.manifest:
        declared, delivery = package.declared, package.delivery
        name = declared.consignee or declared.stop or delivery.receiver
        name = name or (package.name if delivery.left else '')
        if name and (package.is_consigned or delivery.left):
            groups.setdefault(spellings.setdefault(name.casefold(), name), []).append(package)
    return groups


def as_proof(
    report: ReportContent, shipment: ShipmentSummary, consignee: str, packages: list[PackageSummary]
) -> Iterator[str]:
    """Yield one consignee's page in pieces."""
    # A stop that is shared may be named after another consignee.
    stops = Counter(package.declared.stop for package in packages if package.is_consigned)
    own_stops = {
        stop for stop, count in stops.items() if stop and count == len(shipment.packages_for(stop))
    }
    values = {'shipment': shipment, 'consignee': consignee, 'packages': packages}
    return render('proof', report, own_stops=own_stops, **values)
