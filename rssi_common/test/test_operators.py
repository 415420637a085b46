import pytest

from rssi_common.errors import UserError
from rssi_common.operators import Attempts, Operators


@pytest.mark.slow
def test_only_the_right_secret_passes_and_none_is_stored(tmp_path):
    operators = Operators(tmp_path / 'keys')
    operators.add('driver', 'caf\u00e9 au lait')
    assert operators.verify('driver', 'cafe\u0301 au lait')  # as another keyboard spells it
    for name, secret in [('driver', 'wrong'), ('driver', ''), ('', ''), ('x', 'caf\u00e9 au lait')]:
        assert not operators.verify(name, secret)
    assert b'lait' not in operators.path.read_bytes()
    assert operators.path.stat().st_mode & 0o077 == 0
    operators.remove('driver')
    assert not operators.verify('driver', 'caf\u00e9 au lait')


@pytest.mark.parametrize(
    ('name', 'secret'), [('', 'long enough'), ('a\nb', 'x' * 9), ('a', 'tiny')]
)
def test_a_bad_name_or_secret_is_refused(tmp_path, name, secret):
    with pytest.raises(UserError, match='needs'):
        Operators(tmp_path).add(name, secret)


def test_guessing_locks_one_name_for_a_minute():
    attempts = Attempts()
    for second in range(5):
        assert attempts.allowed('driver', second)
        attempts.failed('driver', second)
    assert not attempts.allowed('driver', 30)
    assert attempts.allowed('dispatch', 30)
    assert attempts.allowed('driver', 61)
