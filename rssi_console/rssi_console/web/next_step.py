"""The crew's next step in the day, with the buttons for it."""

from dataclasses import dataclass, field

from rssi_common.overview import Overview, PackageLine, Standing
from rssi_common.words import counted

MAX_CONSIGNEES = 6  # buttons at one stop; the others appear as these are done
_CLOSED = ('delivered', 'missing')


@dataclass(frozen=True)
class Button:
    """A button. The page calls its handler `action` with `data`."""

    label: str
    action: str
    data: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class NextStep:
    """What to do now. The first button is the usual choice."""

    title: str
    text: str
    buttons: list[Button]


def next_steps(overview: Overview, cleared: str = '') -> list[NextStep]:
    """Return the step for the most urgent package, if one needs it, and then the day's step.

    `cleared` is a package whose alarm has just cleared.
    """
    steps = (_for_package(line, line.name == cleared) for line in overview.packages)
    for_package = next(filter(None, steps), None)
    return [step for step in (for_package, _for_day(overview)) if step]


def _for_package(line: PackageLine, cleared: bool) -> NextStep | None:
    named = {'package': line.name}
    swap = Button('Swap the tag', 'swap', named)
    false_alarm = Button('False alarm', 'falseAlarm', named)
    if line.standing is Standing.ALARM and line.custody not in _CLOSED:
        buttons = [Button('Declare missing', 'missing', named), false_alarm]
        silent = {'silent', 'not_returned'}.intersection(line.causes)
        return NextStep(f'Check {line.name}', '', buttons + [swap] * bool(silent))
    if 'low_battery' in line.causes:
        return NextStep(f'The battery is low on {line.name}', '', [swap])
    if cleared and line.guarded:
        return NextStep(f'The alarm on {line.name} has cleared', '', [false_alarm])
    return None


def _for_day(overview: Overview) -> NextStep:
    aboard = [line for line in overview.packages if line.custody not in _CLOSED]
    aboard.sort(key=lambda line: line.number)
    if not overview.shipment_open and not aboard:
        return NextStep('No shipment is open', '', [Button('Load a consignment', 'load')])
    if overview.stop:
        return _at_stop(overview.stop, [line for line in aboard if line.stop == overview.stop])
    waiting = [line for line in aboard if line.custody == 'waiting']
    if untagged := [line for line in waiting if not line.tag]:
        text = f'{counted(len(untagged), "package")} without a tag'
        return NextStep('Pair the tags', text, [Button('Pair tags', 'pairAll')])
    arm = Button('Check and arm', 'armAll')
    if waiting:
        text = f'{counted(len(waiting), "package")} not guarded yet'
        return NextStep('Stow the load, and shut the doors', text, [arm])
    if left := [line for line in aboard if 'left_aboard' in line.causes]:
        buttons = [Button('Keep aboard', 'endStop'), Button('Go to a stop', 'otherStop')]
        return NextStep(f'{counted(len(left), "package")} did not leave', '', buttons)
    if overview.next_stop:
        return _before_stop(overview, arm)
    close = Button('Close the shipment', 'close')
    if aboard:
        has_no_stop = any(not line.stop for line in aboard)
        first = (
            Button('Hand over', 'handOver') if has_no_stop else Button('Go to a stop', 'otherStop')
        )
        last = close if overview.shipment_open else Button('Load a consignment', 'load')
        return NextStep(f'{counted(len(aboard), "package")} aboard', '', [arm, first, last])
    return NextStep('Nothing is left aboard', '', [close])


def _before_stop(overview: Overview, arm: Button) -> NextStep:
    number, stop = next(
        ((n, stop) for n, stop in enumerate(overview.stops, 1) if stop.name == overview.next_stop),
        (0, None),
    )
    text = ''
    if stop:  # the topic `shipment` may come later than `alarm`
        packages = counted(len(stop.packages) - stop.delivered, 'package')
        text = f'Stop {number} of {len(overview.stops)}, {packages}'
        text += f', due {stop.due.replace("T", " ")}' * bool(stop.due)
    buttons = [Button('Begin the stop', 'beginStop', {'stop': overview.next_stop})]
    departed = any(stop.state == 'visited' for stop in overview.stops)
    return NextStep(f'Next: {overview.next_stop}', text, buttons + [arm] * (not departed))


def _at_stop(stop: str, aboard: list[PackageLine]) -> NextStep:
    to_hand_over = [line for line in aboard if line.custody != 'signed_off']
    consignees = list(dict.fromkeys(line.consignee for line in to_hand_over))
    buttons = [
        Button(
            f'Hand over to {name}' if name and len(consignees) > 1 else 'Hand over',
            'handOver',
            {'consignee': name},
        )
        for name in consignees[:MAX_CONSIGNEES]
    ]
    inside = sum(line.region == 'interior' for line in aboard)
    text = f'{counted(len(aboard), "package")} to deliver, {inside} still inside'
    return NextStep(f'At {stop}', text, [*buttons, Button('End the stop', 'endStop')])
