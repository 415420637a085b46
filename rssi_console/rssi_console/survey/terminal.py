"""The guided survey in a terminal: Enter leads on, and typed words correct."""

import sys
from collections.abc import Iterator

from rssi_common.errors import UserError, explain
from rssi_console.survey.guide import Phase, SurveyGuide
from rssi_console.survey.prompts import Prompt, prompt_of

HELP = """\
  zones            show the coverage
  list             show the stretches
  undo [N]         leave out stretch N, or the last
  restore N        take it back in
  relabel N ZONE   say where it really was
  more ZONE        add a stretch; stand in the zone first
  quit             stop; the same command resumes"""
_BAR = 20
_TYPED_ONLY = ('cancel', 'afresh')


class SurveyTerminal:
    """The guide's text interface. It prints each new prompt, and executes typed lines."""

    def __init__(self, guide: SurveyGuide, by: str) -> None:
        self._guide, self._by = guide, by
        self._shown: Prompt | None = None

    def show(self) -> None:
        """Print whatever has changed."""
        prompt, shown = prompt_of(self._guide), self._shown
        self._shown = prompt
        if not shown or _words(prompt) != _words(shown):
            print(*self._lines(prompt, shown), sep='\n')
        elif prompt.phase is not Phase.STRETCH and _fifths(prompt) > _fifths(shown):
            print(f'  {prompt.progress:.0%}')
        for note in prompt.notes:
            if not shown or note not in shown.notes:
                print(f'  {"ok:" if note.tone == "good" else "!"} {note.text}')
        sys.stdout.flush()

    def on_line(self, line: str) -> None:
        """Carry out a typed line."""
        command, *words = line.lower().split() or [self._default_command() or 'help']
        try:
            self._execute(command, words)
        except (UserError, OSError) as error:
            print(f'  ! {explain(error)}. Type help for the commands.')

    def _default_command(self) -> str | None:
        """Return what Enter does. A stray one must not throw work away."""
        return next((each for each in self._guide.commands() if each not in _TYPED_ONLY), None)

    def _execute(self, command: str, words: list[str]) -> None:
        stretches = self._guide.store.data.stretches
        if command == 'help':
            print(HELP)
        elif command == 'zones':
            print(*self._coverage(), sep='\n')
        elif command == 'list':
            for number, each in enumerate(stretches, 1):
                state = 'undone' if each.undone else f'{each.measured} spots'
                state += ', skipped' * each.skipped
                print(f'  {number:3}  {each.zone:14} {state}')
        else:
            numbers = [int(word[:9]) for word in words if word.isdecimal()]
            if command == 'undo' and not words:
                numbers = [number for number, each in enumerate(stretches, 1) if not each.undone]
            zone = '-'.join(word for word in words if not word.isdecimal())
            self._guide.do(command, self._by, zone=zone, stretch=numbers[-1] if numbers else 0)
            self._shown = None

    def _lines(self, prompt: Prompt, shown: Prompt | None) -> Iterator[str]:
        bell = '\a' if sys.stdout.isatty() else ''
        if prompt.phase is Phase.STRETCH:
            yield f'{bell}  {prompt.title}{"" if prompt.holding else f": {prompt.text}"}'
            return
        if prompt.phase is Phase.ENOUGH:
            yield from self._coverage()
        store = self._guide.store
        if prompt.phase is Phase.TRAINED and store.training and not (shown and store.tests):
            yield f'\n{store.training.forecast}'
        done = f'[{self._guide.store.coverage.share:.0%}] ' if prompt.phase is Phase.READY else ''
        yield f'{bell}\n{done}{prompt.title}. {prompt.text}'
        for command, label in prompt.commands.items():
            key = 'Enter' if command == self._default_command() else command
            yield f'  {key}: {label}'

    def _coverage(self) -> Iterator[str]:
        for each in self._guide.store.coverage.zones:
            bar = '#' * min(_BAR, _BAR * each.measured // each.zone.quota)
            rest = f', {each.unsure} unsure' * bool(each.unsure) + ', skipped' * each.skipped
            yield f'  {each.zone.name:14} [{bar:{_BAR}}] {each.measured} measured{rest}'


def _words(prompt: Prompt) -> tuple[object, ...]:
    return prompt.title, prompt.text, prompt.commands


def _fifths(prompt: Prompt) -> int:
    return int(5 * (prompt.progress or 0))
