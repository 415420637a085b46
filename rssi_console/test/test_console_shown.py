"""An action from the page covers only the alarms and packages that the page showed."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_common.errors import UserError
from rssi_console.web.shown import check_alarms_were_shown, load_id, packages_to_acknowledge

OWNERS = {'a': 'drum', 'b': 'drum', 'c': 'gauge', 'd': '', 'e': ''}  # '' is the vehicle
alarms = st.sets(st.sampled_from(sorted(OWNERS)))


def overview(sounding=(), names=('drum', 'gauge'), due_at='A', **changes):
    def of(owner):
        return [alarm for alarm in sounding if OWNERS[alarm] == owner]

    lines = [
        SimpleNamespace(name=name, stop=due_at, text='outside', sounding_alarms=of(name))
        for name in names
    ]
    fields = {'packages': lines, 'sounding_alarms': of(''), 'shipment_id': '1', 'stop': ''}
    return SimpleNamespace(**fields | changes)


@given(alarms, alarms)
def test_nothing_unseen_is_silenced_and_all_is_once_it_has_been_seen(sounding, shown):
    try:
        names = packages_to_acknowledge(overview(sounding), shown)
        silenced = {alarm for alarm in sounding if not names or OWNERS[alarm] in names}
    except UserError:
        silenced = set()
    assert silenced <= shown
    assert silenced == sounding or not sounding <= shown


@pytest.mark.parametrize('names', [['gauge'], []])
def test_an_action_on_a_package_with_an_unseen_alarm_is_refused(names):
    with pytest.raises(UserError, match='new alarm: gauge: outside'):
        check_alarms_were_shown(overview('ac'), names, {'a'})
    check_alarms_were_shown(overview('ac'), names, {'a', 'c'})
    check_alarms_were_shown(overview('ac'), ['drum'], {'a'})


def test_the_load_s_id_changes_with_what_an_action_on_all_would_cover():
    assert load_id(overview()) == load_id(overview('a', names=('gauge', 'drum')))
    changes = [{}, {'names': ['drum']}, {'due_at': 'B'}, {'shipment_id': '2'}, {'stop': 'A'}]
    assert len({load_id(overview(**change)) for change in changes}) == len(changes)
