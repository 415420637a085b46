"""The parts of a report that other sensors add, each from a module and a template of its own."""

from typing import Any, ClassVar

from rssi_common.events import Event
from rssi_records.bags.messages import MessageBlock
from rssi_records.bags.recording import Recording


class Section:
    """One part of one shipment's report. It is pickled, and must not grow with time.

    To add one, list its class in `SECTIONS` of sources.py. It gets all blocks before any event.
    """

    key: ClassVar[str]  # in the JSON. Its template is KEY.html, which sees `section`.

    def add_block(self, recording: Recording, block: MessageBlock) -> None:
        """Take the next recorded messages of the shipment."""

    def add_event(self, event: Event) -> None:
        """Take the shipment's next event."""

    def as_json(self) -> Any:
        """Return plain values, or None if there is nothing to show."""
