"""What the guide tells the installer, in the same words on the page and in the terminal."""

from dataclasses import dataclass, field, replace

from rssi_common.readings import INTERIOR
from rssi_common.vehicle import Box
from rssi_console.survey.coverage import stretch_size
from rssi_console.survey.guide import Phase, SurveyGuide
from rssi_console.survey.recorder import StretchRecorder
from rssi_console.survey.store import REPORT
from rssi_console.survey.training import TrainingProcess
from rssi_console.survey.walk_out import WalkOutTest
from rssi_console.survey.zones import Spot, Zone

LABELS = {
    'start': 'I am there: start',
    'skip': 'I cannot get there',
    'cancel': 'Cancel',
    'train': 'Train the model',
    'test': 'Start a walk-out test',
    'cross': 'Crossing the sill now',
    'finish': 'Put the model into service',
}
_FIXED_TEXTS = {
    Phase.ENOUGH: ('That is enough', 'Training takes up to two minutes.'),
    Phase.TRAINING: ('Training', 'Keep the guide open.'),
    Phase.TRAINED: ('Test the model', 'Open the doors and put the tag down in mid-box.'),
    Phase.SETTLING: ('Leave the tag alone', 'It is being armed.'),
    Phase.WALKING: ('Carry the tag out', 'Walk as a thief would. Press as it crosses the sill.'),
    Phase.TIMING: ('Keep walking', 'Go on away from the truck until the result shows.'),
    Phase.PASSED: ('The test passed', 'The new model is not in service yet.'),
}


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
    notes: list[str] = field(default_factory=list)


def prompt_of(guide: SurveyGuide) -> Prompt:
    """Return what to tell the installer now."""
    phase, activity = guide.phase, guide.activity
    if isinstance(activity, StretchRecorder):
        prompt = _pacing(activity, guide.vehicle.box)
    elif phase is Phase.READY:
        prompt = _next_stretch(guide)
    elif phase is Phase.IN_SERVICE:
        prompt = Prompt(phase, 'Commissioned', f'The report is {guide.store.folder / REPORT}')
    elif isinstance(activity, TrainingProcess):
        prompt = Prompt(phase, *_FIXED_TEXTS[phase], progress=activity.progress)
    elif isinstance(activity, WalkOutTest) and phase is Phase.SETTLING:
        prompt = Prompt(phase, *_FIXED_TEXTS[phase], progress=activity.settled)
    else:
        prompt = Prompt(phase, *_FIXED_TEXTS[phase])
    return replace(prompt, notes=_notes(guide))


def _next_stretch(guide: SurveyGuide) -> Prompt:
    cover = guide.store.coverage.next_zone()
    assert cover
    zone, spot = cover.zone, cover.zone.spots(cover.visited, stretch_size(cover))[0]
    text = f'Carry the tag {zone.place}: {_where(spot, zone, guide.vehicle.box)}.'
    if not cover.missing:
        text = f'Inside and outside are still confused here. {text}'
    if zone.region == INTERIOR and not zone.doors_open:
        text += ' Have someone outside to let you out.'
    return Prompt(Phase.READY, 'Doors open' if zone.doors_open else 'Doors shut', text, zone, spot)


def _pacing(recorder: StretchRecorder, box: Box) -> Prompt:
    count = f'{len(recorder.held) + 1} of {len(recorder.spots)}'
    if recorder.holding:
        title, text = f'Hold at spot {count}', 'Let the tag drift by the width of a hand.'
    else:
        title, text = f'Move to spot {count}', f'{_where(recorder.spot, recorder.zone, box)}.'
    return Prompt(
        Phase.STRETCH,
        title,
        text,
        recorder.zone,
        recorder.spot,
        recorder.holding,
        recorder.progress,
    )


def _where(spot: Spot, zone: Zone, box: Box) -> str:
    x, y, z = spot
    along = f'{abs(x):.1f} m {"forward of" if x > 0 else "behind"} the sill'
    if zone.region in ('left', 'right'):
        across = f'{abs(y) - box.width_m / 2:.1f} m from the wall'
    else:
        across = f'{abs(y):.1f} m {"left" if y > 0 else "right"} of the middle'
    height, base = (z - box.floor_m, 'floor') if zone.region == INTERIOR else (z, 'ground')
    return f'{along}, {across}, {height:.1f} m above the {base}'


def _notes(guide: SurveyGuide) -> list[str]:
    data, coverage = guide.store.data, guide.store.coverage
    notes = [guide.problem] if guide.problem else []
    if not guide.tag_is_reporting and guide.phase not in (Phase.TRAINING, Phase.IN_SERVICE):
        notes.append(f'Nothing is coming from tag {data.tag}.')
    if guide.activity:
        return notes
    if data.trials:
        notes.append(f'The walk-out test {data.trials[-1].finding}.')
    if coverage.unheard_anchors:
        notes.append(f'Not heard so far: {", ".join(coverage.unheard_anchors)}. Check the power.')
    return notes + [
        f'Stretch {number} reads like the other side of the sill. Is its label right?'
        for number in coverage.suspects
    ]
