"""The results of checks."""

from dataclasses import dataclass
from enum import Enum


class CheckStatus(str, Enum):
    """The result of a check, as it is printed."""

    OK = 'ok'
    WARNING = 'warning'  # guarding works, but less well than it could
    PROBLEM = 'PROBLEM'


@dataclass(frozen=True)
class CheckResult:
    """One result of a check, with what to do about it."""

    status: CheckStatus
    text: str
    advice: str = ''


def ok(text: str) -> CheckResult:
    """Return a finding that needs no action."""
    return CheckResult(CheckStatus.OK, text)


def warning(text: str, advice: str) -> CheckResult:
    """Return a finding that does not stop guarding."""
    return CheckResult(CheckStatus.WARNING, text, advice)


def problem(text: str, advice: str) -> CheckResult:
    """Return a finding that makes `doctor` exit with 1."""
    return CheckResult(CheckStatus.PROBLEM, text, advice)
