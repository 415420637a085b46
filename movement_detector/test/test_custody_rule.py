"""The rule of custody, under random edits, operator acts, restarts, clock steps and outages.

The model knows where each package truly is, and what operators have allowed. It sees only what a
subscriber sees of the guard.
"""

from dataclasses import dataclass

import pytest
from guard_bench import Bench, vehicle
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from movement_detector.custody.saved import SavedState
from movement_detector.inference.flags import DetectionFlag
from rssi_common.causes import Custody, Level
from rssi_common.shipment import Package, Shipment

DAY_S = 86400.0
TAGS = ('a', 'b', 'spare')
SIGNS = {
    'box': DetectionFlag.INSIDE,
    'street': DetectionFlag.OUTSIDE,
    'bag': DetectionFlag.SHIELDED,
    'sill': DetectionFlag(0),
}
# The longest that a package may be there before `secure` is false, and before the siren sounds.
UNNOTICED_S = {'street': 0.0, 'bag': 0.0, 'sill': 2.3, 'far': 2.3}
QUIET_S = {'street': 0.5, 'bag': 0.5, 'far': 10.5}
RETURN_S = 60.5

names = st.sampled_from(['drum', 'crate'])
places = st.sampled_from(['box', 'box', 'street', 'street', 'far', 'bag', 'sill'])
durations = st.sampled_from([0.2, 3.0, 12.0])


@dataclass
class Truth:
    tag: str | None
    place: str = 'box'
    owed: bool = False  # it was reported as guarded, and no operator has ended that
    closed: bool = False  # an operator ended it
    signed_off: bool = False
    allowed_s: float = 0.0  # left of a release or a sign-off
    away_s: float = 0.0  # monitored time since it was last in the box
    wrong_s: float = 0.0  # monitored time at this place without leave
    silenced: bool = False


class Trip(RuleBasedStateMachine):
    @initialize(drum_tag=st.sampled_from(['a', 'spare']))
    def load(self, drum_tag):
        self.truth = {'drum': Truth('a'), 'crate': Truth('b')}
        self.manifest, self.shipment = {'drum': drum_tag, 'crate': 'b'}, 0
        self.bench, self.journal = Bench(truck=self.file()), []
        self.started_s = RETURN_S
        self.disturbed = False
        self.wait(3.0)

    def file(self):
        entries = ', '.join(f'{name}: {{tag: {tag}}}' for name, tag in self.manifest.items())
        return vehicle(f'{{{entries}}}', f'trip{self.shipment}')

    @property
    def secure(self):
        return self.bench.guard.level is Level.NORMAL

    def elapse(self, seconds):
        for package in self.truth.values():
            package.allowed_s = max(0.0, package.allowed_s - seconds)

    def put(self, name, place):
        package = self.truth[name]
        if place != package.place:
            package.place, package.wrong_s = place, 0.0
        self.disturbed |= place != 'box'

    @rule(seconds=durations | st.just(65.0))
    def wait(self, seconds):
        where = dict.fromkeys(TAGS, 'box') | {p.tag: p.place for p in self.truth.values() if p.tag}
        self.bench.flags = {tag: SIGNS[place] for tag, place in where.items() if place != 'far'}
        for _ in range(round(seconds * 5)):
            self.bench.run(0.2)
            self.started_s += 0.2
            for package in self.truth.values():
                inside = package.place == 'box'
                package.away_s = 0.0 if inside else package.away_s + 0.2
                package.wrong_s = 0.0 if package.allowed_s else package.wrong_s + 0.2
                package.silenced &= not inside
            self.end_sign_offs()
            self.elapse(0.2)
            self.check()

    def end_sign_offs(self):
        for package in self.truth.values():
            if package.signed_off and package.allowed_s and package.place == 'street':
                package.owed, package.closed = False, True

    @rule(name=names, place=places, seconds=durations)
    def move(self, name, place, seconds):
        self.put(name, place)
        self.wait(seconds)

    @rule(name=names, tag=st.sampled_from([None, *TAGS]), right=st.booleans())
    def edit(self, name, tag, right):
        tag = self.truth[name].tag if right else tag
        self.manifest = {n: t for n, t in self.manifest.items() if n != name and t != tag}
        if tag:
            self.manifest[name] = tag
        self.bench.guard.reload(self.file())

    @rule(name=names, place=places)
    def put_all_right_and_move(self, name, place):
        """Without this, most steps would start from a vehicle that is not secure anyway."""
        for each, package in self.truth.items():
            self.put(each, 'box')
            self.edit(each, package.tag, right=True)
        self.wait(3.0)
        self.acknowledge()
        self.wait(0.2)
        self.move(name, place, 3.0)

    @rule()
    def rename_shipment(self):
        self.shipment += 1
        self.bench.guard.reload(self.file())

    @rule(name=names, delivered=st.booleans(), seconds=st.sampled_from([2.0, 10.0, 100.0]))
    def release(self, name, delivered, seconds):
        if self.bench.act('disarm', name, duration_s=seconds, delivered=delivered).success:
            package = self.truth[name]
            package.allowed_s, package.signed_off = seconds, delivered
            if delivered and package.place in ('street', 'far'):
                package.owed, package.closed = False, True

    @rule(name=names, delivered=st.booleans(), place=places, seconds=durations)
    def release_and_move(self, name, delivered, place, seconds):
        self.release(name, delivered, 10.0)
        self.move(name, place, seconds)

    @rule(listed=st.sets(names), title=st.sampled_from('AB'), more=st.booleans(), place=places)
    def load_or_pick_up(self, listed, title, more, place):
        """Neither allows anything, whatever it leaves out."""
        tags = {name: self.truth[name].tag for name in sorted(listed)}
        packages = tuple(Package(name, tag, stop=name) for name, tag in tags.items() if tag)
        kind = 'pick_up' if more else 'load_shipment'
        if self.bench.act(kind, shipment=Shipment(title, packages=packages)).success:
            self.forget_unguarded()
        self.move('drum', place, 3.0)

    @rule(name=names, place=places)
    def close_shipment(self, name, place):
        self.bench.act('close_shipment', force=True)
        self.forget_unguarded()
        self.move(name, place, 3.0)

    def forget_unguarded(self):
        """An operator may drop a package that was never guarded from the list."""
        for name, package in self.truth.items():
            package.closed |= not package.owed and name not in self.bench.guard.manifest.entries

    @rule(stop=names, name=names, place=places, seconds=durations)
    def begin_stop(self, stop, name, place, seconds):
        """Each package's stop has that package's name."""
        if self.bench.act('begin_stop', stop=stop, duration_s=10.0).message.count(' for 10 s'):
            self.truth[stop].allowed_s, self.truth[stop].signed_off = 10.0, False
        self.move(name, place, seconds)

    @rule(undo=st.booleans())
    def end_stop(self, undo):
        stop = self.bench.guard.manifest.stops.current
        self.bench.act('end_stop', reason='nobody there', undo=undo)
        if stop and (package := self.bench.guard.manifest.packages.get(stop)):
            self.truth[stop].allowed_s *= package.entry.stop != stop

    @rule(name=names)
    def hand_over(self, name):
        package = self.truth[name]
        if self.bench.act('hand_over', name, receiver='Porter', force=True).success:
            package.allowed_s, package.signed_off = self.bench.guard.settings.sign_off_s, True
            if package.place in ('street', 'far'):
                package.owed, package.closed = False, True

    @rule(name=names)
    def declare_false_alarm_and_change_shift(self, name):
        self.truth[name].silenced |= self.bench.act('declare_false_alarm', name).success
        self.bench.act('change_shift', force=True)

    @rule(name=names)
    def deliver_without_tag(self, name):
        if self.bench.act('disarm', name, delivered=True, tag_removed=True).success:
            self.truth[name] = Truth(None, 'far', closed=True)
            self.wait(0.2)

    @rule(name=names, force=st.booleans())
    def arm(self, name, force):
        self.bench.guard.on_node_status('siren', True, [])
        if self.bench.act('arm', name, force=force).success:
            self.truth[name].allowed_s = 0.0

    @rule()
    def acknowledge(self):
        self.bench.act('acknowledge')
        for package in self.truth.values():
            package.silenced = True

    @rule(name=names)
    def declare_missing_or_recover(self, name):
        if self.bench.act('declare_missing', name).success:
            self.truth[name].owed, self.truth[name].closed = False, True
        elif self.bench.act('recover', name).success:
            self.truth[name].allowed_s = 0.0

    @rule(name=names, fitted=st.booleans())
    def replace_tag(self, name, fitted):
        """Fit a free tag, or else confirm the manifest's, which may be the wrong one."""
        free = next(tag for tag in TAGS if all(p.tag != tag for p in self.truth.values()))
        outcome = self.bench.act('replace_tag', name, tag=free if fitted else '')
        if outcome.success:
            for changed in (p for n, p in self.truth.items() if n in outcome.message):
                changed.owed, changed.wrong_s = False, 0.0
            if fitted:
                self.truth[name].tag = free
            self.wait(0.2)

    @rule(
        off_s=st.sampled_from([1.0, 30.0, 600.0]),
        clock=st.sampled_from(['right', 'behind', 'ahead', '1970']),
        snapshot=st.booleans(),
        name=names,
        place=st.none() | places,
    )
    def cut_the_power(self, off_s, clock, snapshot, name, place):
        self.bench.drain()
        self.journal += self.bench.events
        saved = (
            SavedState.from_dict(self.bench.guard.save().as_dict()) if snapshot else SavedState()
        )
        for event in [] if snapshot else self.journal:
            saved.apply(event)
        true = self.bench.stamp + off_s
        stamps = {'behind': true - DAY_S, 'ahead': true + 7 * DAY_S, '1970': 20.0}
        self.bench = Bench(saved, max(20.0, stamps.get(clock, true)), self.file())
        assert not self.secure
        self.elapse(off_s)
        self.started_s = 0.0
        self.move(name, place or self.truth[name].place, 0.2)

    @rule(step_s=st.sampled_from([-400 * DAY_S, 365 * DAY_S]))
    def step_the_clock(self, step_s):
        self.bench.stamp = max(20.0, self.bench.stamp + step_s)
        self.wait(0.2)

    @rule(seconds=st.sampled_from([3.0, 30.0]), restart=st.booleans(), name=names, place=places)
    def stall_the_stream(self, seconds, restart, name, place):
        self.bench.guard.on_input_timeout(seconds)
        assert not self.secure
        self.bench.skip(seconds)
        self.elapse(seconds)
        self.disturbed = True
        if restart:
            self.bench.driver_run, self.started_s = self.bench.driver_run + '+', 0.0
        self.move(name, place, 0.2)

    @invariant()
    def check(self):
        guard, secure = self.bench.guard, self.secure
        for name, package in self.truth.items():
            shown = guard.manifest.packages.get(name)
            listed = package.tag and self.manifest.get(name) == package.tag
            guarded = shown and shown.custody is Custody.GUARDED and shown.tag == package.tag
            if not package.owed and (guarded or (secure and listed and package.place == 'box')):
                package.owed, package.closed, package.wrong_s = True, False, 0.0
            if package.place == 'box':
                continue
            if secure and (package.owed or (listed and not package.closed)):
                assert package.away_s <= UNNOTICED_S[package.place], f'secure without {name}'
            awaited = package.place == 'far' and self.started_s < RETURN_S
            late = package.wrong_s > QUIET_S.get(package.place, DAY_S) and not awaited
            if package.owed and late and not package.allowed_s:
                assert guard.level is Level.ALARM, f'no alarm for {name}'
                assert guard.sounding or package.silenced, f'no siren for {name}'
        assert self.disturbed or guard.level is not Level.ALARM, 'a false alarm'

    @invariant()
    def says_why_it_is_not_secure(self):
        assert bool(self.bench.guard.why_not_secure) != self.secure


TestTrip = pytest.mark.slow(Trip.TestCase)
TestTrip.settings = settings(max_examples=100, stateful_step_count=30, deadline=None)
