"""Wording that several packages share."""


def counted(count: int, noun: str) -> str:
    """Return "1 package" or "2 packages"."""
    return f'{count} {noun}{"" if count == 1 else "s"}'
