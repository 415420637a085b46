"""Problems that the user can put right, as opposed to bugs."""

from collections.abc import Iterator
from contextlib import contextmanager

EXIT_USER_ERROR = 2


class UserError(Exception):
    """Shown as one message with no traceback, so it names the file, the place and the cause."""


def explain(error: UserError | OSError) -> str:
    """Return the one line that a user sees."""
    if isinstance(error, OSError) and error.filename:
        return f'{error.filename}: {error.strerror}'
    return str(error)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional library into advice on how to get it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f'this needs {error.name}, which comes with the "{extra}" extra. In a checkout of '
            f'rssi-guard, run `make setup`, or `pip install ".[{extra}]"` in your own environment'
        ) from error
