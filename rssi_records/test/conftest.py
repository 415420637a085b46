"""The fixtures of this package's tests."""

from harness.fake_recorder import make_recorder, recorder  # noqa: F401
