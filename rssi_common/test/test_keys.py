"""The files of secrets."""

import pytest

from rssi_common import keys
from rssi_common.errors import UserError
from rssi_common.storage import write_atomic

KEY = bytes(range(32))


def test_keys_are_kept_for_their_owner_alone_and_never_shown(tmp_path):
    folder, saved = tmp_path / 'keys', keys.Keys({'tag1': KEY}, {'Tür / links': KEY})
    assert keys.load_keys(folder) == keys.Keys()
    keys.save_keys(folder, saved)
    assert keys.load_keys(folder) == saved
    assert repr(saved) == 'Keys(simulated=False)'
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [0o700, 0o600]
    (folder / keys.FILE_NAME).chmod(0o640)
    with pytest.raises(UserError, match='chmod 600'):
        keys.load_keys(folder)


@pytest.mark.parametrize(
    ('old', 'new', 'words'),
    [
        ('"version": 1', '"version": 2', 'newer release'),
        ('"version": 1', '"version": 0', 'damaged'),
        ('1f"', '"', 'damaged'),
        ('}', '', 'damaged'),
    ],
)
def test_a_bad_file_is_refused_without_quoting_it(tmp_path, old, new, words):
    keys.save_keys(tmp_path, keys.Keys({'tag1': KEY}))
    path = tmp_path / keys.FILE_NAME
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match=words) as refusal:
        keys.load_keys(tmp_path)
    assert KEY.hex()[:8] not in str(refusal.value)


def test_the_wifi_password_is_made_once_and_may_be_edited(tmp_path):
    with pytest.raises(UserError, match='8 to 63'):
        keys.load_wifi_password(tmp_path)
    write_atomic(tmp_path / keys.WIFI_FILE_NAME, '\ufeffour router\r\n'.encode(), private=True)
    keys.create_wifi_password(tmp_path)
    assert keys.load_wifi_password(tmp_path) == 'our router'
