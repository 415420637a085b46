"""Which alarms an acknowledgement from the page covers."""

from hypothesis import given
from hypothesis import strategies as st

from rssi_common.errors import UserError
from rssi_console.web.acknowledgement import packages_to_acknowledge

OWNERS = {'a': 'drum', 'b': 'drum', 'c': 'gauge', 'd': '', 'e': ''}  # '' is the vehicle
alarms = st.sets(st.sampled_from(sorted(OWNERS)))


@given(alarms, alarms)
def test_nothing_unseen_is_silenced_and_all_is_once_it_has_been_seen(sounding, shown):
    def of(owner):
        return [alarm for alarm in sounding if OWNERS[alarm] == owner]

    packages = [{'name': name, 'sounding_alarms': of(name)} for name in ('drum', 'gauge')]
    try:
        names = packages_to_acknowledge({'packages': packages, 'sounding_alarms': of('')}, shown)
        silenced = {alarm for alarm in sounding if not names or OWNERS[alarm] in names}
    except UserError:
        silenced = set()
    assert silenced <= shown
    assert silenced == sounding or not sounding <= shown
