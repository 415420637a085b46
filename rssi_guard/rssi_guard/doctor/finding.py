"""The results of checks."""

from dataclasses import dataclass
from enum import Enum


class CheckStatus(str, Enum):
    """The result of a check, as it is printed."""

    OK = 'ok'
    WARNING = 'warning'  # guarding works, but less well than it could
    PROBLEM = 'PROBLEM'


@dataclass(frozen=True)
class Diagnosis:
    """One result of a check, with what to do about it."""

    status: CheckStatus
    text: str
    advice: str = ''


def ok(text: str) -> Diagnosis:
    """Return a finding that needs no action."""
    return Diagnosis(CheckStatus.OK, text)


def warning(text: str, advice: str) -> Diagnosis:
    """Return a finding that does not stop guarding."""
    return Diagnosis(CheckStatus.WARNING, text, advice)


def problem(text: str, advice: str) -> Diagnosis:
    """Return a finding that makes `doctor` exit with 1."""
    return Diagnosis(CheckStatus.PROBLEM, text, advice)
