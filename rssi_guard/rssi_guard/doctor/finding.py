"""What a check reports."""

from dataclasses import dataclass
from enum import Enum


class Grade(str, Enum):
    OK = 'ok'
    WARNING = 'warning'  # guarding works, but less well than it could
    PROBLEM = 'PROBLEM'


@dataclass(frozen=True)
class Finding:
    grade: Grade
    text: str
    advice: str = ''


def ok(text: str) -> Finding:
    return Finding(Grade.OK, text)


def warning(text: str, advice: str) -> Finding:
    return Finding(Grade.WARNING, text, advice)


def problem(text: str, advice: str) -> Finding:
    return Finding(Grade.PROBLEM, text, advice)
