import os

import pytest

from rssi_common.storage import replacing, write_atomic


def test_a_failed_write_leaves_the_old_content_and_no_draft(tmp_path):
    def fail_halfway():
        with replacing(tmp_path / 'file') as file:
            file.write(b'half')
            raise ValueError('halfway')

    write_atomic(tmp_path / 'file', b'old')
    with pytest.raises(ValueError, match='halfway'):
        fail_halfway()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b'old']


@pytest.mark.parametrize(('private', 'mode'), [(False, 0o640), (True, 0o600)])
def test_a_replaced_file_keeps_its_owner_and_opens_no_wider(tmp_path, private, mode):
    path, owner = tmp_path / 'file', os.geteuid() or 1234
    path.touch()
    path.chmod(0o640)
    os.chown(path, owner, -1)
    write_atomic(path, b'new', private=private)
    assert (path.stat().st_uid, path.stat().st_mode & 0o777) == (owner, mode)
