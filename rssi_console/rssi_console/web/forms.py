"""The JSON object that a page posts, with each field's type checked as it is read."""

from typing import Any, TypeVar

from aiohttp import web

from rssi_common.errors import UserError
from rssi_common.settings import MAX_TEXT_CHARACTERS

Value = TypeVar('Value', str, bool, int, list[Any])


class Form:
    """The fields of a request. One that was left out is empty, false or zero."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    @classmethod
    async def from_request(cls, request: web.Request) -> 'Form':
        try:
            fields = await request.json()
        except (ValueError, LookupError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise UserError('The request must be a JSON object.')
        return cls(fields)

    def text(self, name: str) -> str:
        return _line(name, self._get(name, str))

    def texts(self, name: str) -> list[str]:
        return [_line(name, value) for value in self._get(name, list)]

    def long_text(self, name: str) -> str:
        """Return a text that may be as long as the request."""
        return self._get(name, str)

    def flag(self, name: str) -> bool:
        return self._get(name, bool)

    def integer(self, name: str) -> int:
        value = self._get(name, int)
        if not 0 <= value < 2**53:
            raise UserError(f'The {name} must be a whole number from 0 up.')
        return value

    def _get(self, name: str, kind: type[Value]) -> Value:
        value = self._fields.get(name, kind())
        if type(value) is not kind:
            raise UserError(f'The {name} must be of type {kind.__name__}.')
        return value


def _line(name: str, value: object) -> str:
    if not isinstance(value, str) or len(value) > MAX_TEXT_CHARACTERS or not value.isprintable():
        raise UserError(f'The {name} must be one line of at most {MAX_TEXT_CHARACTERS} characters.')
    return value
