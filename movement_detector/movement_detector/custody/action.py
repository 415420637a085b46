"""An operator's request, its answer, and the words that answers share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from movement_detector.custody.package import PackageGuard
from rssi_common.causes import Custody
from rssi_common.shipment import Shipment
from rssi_common.words import counted

MAX_FINDINGS_IN_JOURNAL = 10
MAX_NAMES_IN_ANSWER = 5


@dataclass(frozen=True)
class Action:
    """One request of an operator. OperatorAction.msg explains the fields."""

    kind: str
    operator: str
    packages: Sequence[str] = ()
    duration_s: float = 0.0
    delivered: bool = False
    reason: str = ''
    force: bool = False
    tag_removed: bool = False
    tag: str = ''
    untagged: bool = False
    stop: str = ''
    receiver: str = ''
    undo: bool = False
    shipment: Shipment = field(default_factory=Shipment)
    shown: Sequence[str] = ()  # as in Acknowledge.srv


@dataclass(frozen=True)
class ActionResult:
    """The answer to the operator."""

    success: bool
    message: str
    not_ready: Sequence[str] = ()


class RefusedError(Exception):
    """Ends an action before it has changed anything. Its text is the answer."""


def refuse_any(packages: Sequence[PackageGuard], *custodies: Custody) -> None:
    """Refuse the action if a package has one of these custodies."""
    for package in packages:
        if package.custody in custodies:
            advice = '. Recover it first' * (package.custody is Custody.MISSING)
            raise RefusedError(f'{package.name} is {package.custody.name.lower()}{advice}')


def forced_detail(findings: Sequence[str]) -> str:
    """Return what the journal says of a check that the operator overruled."""
    return 'forced: ' + '; '.join(findings[:MAX_FINDINGS_IN_JOURNAL]) if findings else ''


def names_of(packages: Sequence[PackageGuard]) -> str:
    """Return the names of a few packages, or the number of many."""
    if len(packages) > MAX_NAMES_IN_ANSWER:
        return counted(len(packages), 'package')
    return ', '.join(package.name for package in packages)


def sentence(what: str, packages: Sequence[PackageGuard]) -> str:
    """Return a further sentence about these packages, or '' if there are none."""
    return f'. {what}: {names_of(packages)}' if packages else ''


def duration_in_words(seconds: float) -> str:
    return f'{seconds:.3g} s' if seconds < 60 else f'{seconds / 60:.4g} min'
