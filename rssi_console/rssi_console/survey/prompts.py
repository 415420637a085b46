"""What the guide tells the installer, in the same words on the page and in the terminal."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from rssi_common.readings import INTERIOR
from rssi_common.vehicle import Box
from rssi_console.survey.data import WalkOutOutcome
from rssi_console.survey.guide import Interruption, Phase, SurveyGuide
from rssi_console.survey.recorder import StretchRecorder
from rssi_console.survey.store import REPORT
from rssi_console.survey.training import TrainingProcess
from rssi_console.survey.walk_out import WalkOutTest
from rssi_console.survey.zones import Spot, Zone

Tone = Literal['good', 'caution', 'bad']

LABELS = {
    'start': 'I am there: start',
    'continue': 'I am there: continue',
    'skip': 'I cannot get there',
    'cancel': 'Cancel',
    'train': 'Train the model',
    'test': 'Start a walk-out test',
    'cross': 'Crossing the sill now',
    'finish': 'Put the model into service',
    'afresh': 'Begin a new survey',
}
_FIXED_TEXTS = {
    Phase.ENOUGH: ('That is enough', 'Training takes up to three minutes.'),
    Phase.TRAINING: ('Training', 'Keep the guide open.'),
    Phase.TRAINED: ('Test the model', 'Open the doors. Put the tag down in the middle of the box.'),
    Phase.SETTLING: ('Do not touch the tag', 'It is being armed.'),
    Phase.WALKING: ('Carry the tag out', 'Walk straight out. Press as the tag crosses the sill.'),
    Phase.TIMING: ('Keep walking', 'Walk away from the truck until the result shows.'),
    Phase.PASSED: ('The test passed', 'The new model is not in service yet.'),
}
_TONES: dict[WalkOutOutcome, Tone] = {
    WalkOutOutcome.PASSED: 'good',
    WalkOutOutcome.FAILED: 'bad',
    WalkOutOutcome.STOPPED: 'caution',
}


@dataclass(frozen=True)
class PromptNote:
    """A result or a problem that is shown with a prompt."""

    text: str
    tone: Tone = 'caution'


@dataclass(frozen=True)
class Prompt:
    """One instruction. `spot` is where the tag should be, within `zone`."""

    phase: Phase
    title: str
    text: str
    zone: Zone | None = None
    spot: Spot | None = None
    holding: bool = False
    progress: float | None = None  # from 0 to 1
    notes: list[PromptNote] = field(default_factory=list)
    commands: dict[str, str] = field(default_factory=dict)  # the label of each


def prompt_of(guide: SurveyGuide) -> Prompt:
    """Return what to tell the installer now."""
    commands = {command: LABELS[command] for command in guide.commands()}
    if guide.paused and 'skip' in commands:
        commands['skip'] = 'Out of reach: skip this zone'
    return replace(_instruction(guide), notes=list(_notes(guide)), commands=commands)


def _instruction(guide: SurveyGuide) -> Prompt:
    phase, activity, store = guide.phase, guide.activity, guide.store
    if isinstance(activity, StretchRecorder):
        return (_paused if guide.paused else _recording)(activity, guide.vehicle.box)
    if phase is Phase.READY:
        return _next_stretch(guide)
    if phase is Phase.OUTDATED:
        changes = '; '.join(store.layout_changes)
        text = f'The vehicle has changed since the survey: {changes}. The survey no longer fits.'
        return Prompt(phase, 'Survey again', text)
    if phase is Phase.IN_SERVICE:
        title = 'Commissioned' if store.guards_well else 'In service, with limits'
        return Prompt(phase, title, f'The report is {store.folder / REPORT}')
    if isinstance(activity, TrainingProcess):
        return Prompt(phase, *_FIXED_TEXTS[phase], progress=activity.progress)
    if isinstance(activity, WalkOutTest) and phase is Phase.SETTLING:
        return Prompt(phase, *_FIXED_TEXTS[phase], progress=activity.settled)
    return Prompt(phase, *_FIXED_TEXTS[phase])


def _next_stretch(guide: SurveyGuide) -> Prompt:
    wanted = guide.store.coverage.next_zone()
    assert wanted
    zone, spot = wanted.zone, wanted.next_spots()[0]
    text = f'Carry the tag {zone.place}: {_where(spot, zone, guide.vehicle.box)}.'
    if not wanted.missing:
        text = f'Inside and outside are still confused here. {text}'
    if zone.region == INTERIOR and not zone.doors_open:
        text += ' Have someone outside to let you out.'
    return Prompt(Phase.READY, f'Doors {_doors(zone)}', text, zone, spot)


def _recording(recorder: StretchRecorder, box: Box) -> Prompt:
    zone, spot = recorder.zone, recorder.spot
    count = f'{len(recorder.measured) + 1} of {len(recorder.spots)}'
    if recorder.holding:
        title, text = f'Hold at spot {count}', 'Let the tag drift by the width of a hand.'
    else:
        title = 'Come closer' if recorder.retrying else f'Move to spot {count}'
        text = f'{_where(spot, zone, box)}.'
    return Prompt(Phase.STRETCH, title, text, zone, spot, recorder.holding, recorder.progress)


def _paused(recorder: StretchRecorder, box: Box) -> Prompt:
    zone, spot = recorder.zone, recorder.spot
    text = f'Doors {_doors(zone)}. Carry the tag {zone.place}: {_where(spot, zone, box)}.'
    return Prompt(Phase.PAUSED, 'Paused', text, zone, spot)


def _doors(zone: Zone) -> str:
    return 'open' if zone.doors_open else 'shut'


def _where(spot: Spot, zone: Zone, box: Box) -> str:
    x, y, z = spot
    along = f'{abs(x):.1f} m {"forward of" if x > 0 else "behind"} the sill'
    if zone.region in ('left', 'right'):
        across = f'{abs(y) - box.width_m / 2:.1f} m from the wall'
    else:
        across = f'{abs(y):.1f} m {"left" if y > 0 else "right"} of the middle'
    height, base = (z - box.floor_m, 'floor') if zone.region == INTERIOR else (z, 'ground')
    return f'{along}, {across}, {height:.1f} m above the {base}'


def _notes(guide: SurveyGuide) -> Iterator[PromptNote]:
    if guide.problem:
        yield PromptNote(guide.problem, 'bad')
    if guide.phase not in (Phase.STRETCH, Phase.TRAINING, Phase.IN_SERVICE, Phase.OUTDATED):
        yield from _tag_notes(guide)
        yield from _anchor_notes(guide)
    if guide.paused is Interruption.PAGE:
        yield PromptNote(
            'This page lost its connection. If the shut box blocks the phone, let someone outside '
            'hold the phone and call out the spots.'
        )
    if guide.paused is Interruption.SCANS:
        yield PromptNote('The vehicle computer got no readings for a while.')
    if not guide.activity and guide.phase is not Phase.OUTDATED:
        yield from _result_notes(guide)


def _tag_notes(guide: SurveyGuide) -> Iterator[PromptNote]:
    tag = guide.store.data.tag
    if guide.paused is Interruption.TAG and guide.tag_is_back:
        yield PromptNote(f'Tag {tag} was silent, and has been heard again.', 'good')
    elif not guide.monitor.tag_is_reporting:
        yield PromptNote(
            f'Nothing is coming from tag {tag}. Carry it to the open doors. If this message stays, '
            'check its battery and restart it.',
            'bad' if guide.paused else 'caution',
        )


def _anchor_notes(guide: SurveyGuide) -> Iterator[PromptNote]:
    if lost := ', '.join(guide.monitor.lost_anchors):
        yield PromptNote(
            f'Anchor {lost} is not working. Check its power, then hold the tag near it.', 'bad'
        )
    elif guide.paused is Interruption.ANCHOR:
        yield PromptNote('The anchors are working again.', 'good')
    if guide.to_repeat:
        stretches = guide.store.data.stretches
        named = ', '.join(f'{n} ({stretches[n - 1].zone})' for n in guide.to_repeat)
        yield PromptNote(
            f'Left out, because an anchor was missing: stretch {named}. '
            'The guide will ask for these spots again.'
        )


def _result_notes(guide: SurveyGuide) -> Iterator[PromptNote]:
    store, coverage = guide.store, guide.store.coverage
    if store.tests and guide.phase is not Phase.IN_SERVICE:
        last = store.tests[-1]
        text = f'The walk-out test {last.finding}. {last.advice}'.strip()
        yield PromptNote(text, _TONES[last.outcome])
    if store.training:
        verdict = store.training.forecast.partition('\n')[0].partition('. ')[0].rstrip('.')
        yield PromptNote(f'{verdict}.', 'good' if store.guards_well else 'bad')
    if guide.phase is Phase.IN_SERVICE:
        return
    if guide.guarded():
        yield PromptNote('Packages are being guarded. Disarm them before the last step.')
    if guide.phase is Phase.ENOUGH and (skipped := [z for z in coverage.zones if z.skipped]):
        yield PromptNote(f'Skipped: {", ".join(each.zone.name for each in skipped)}.')
    if coverage.unheard_anchors:
        yield PromptNote(f'Never heard: {", ".join(coverage.unheard_anchors)}. Check the power.')
    for number in coverage.suspects:
        yield PromptNote(f'Stretch {number} reads like the other side of the sill. Check its zone.')
