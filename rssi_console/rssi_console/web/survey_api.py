"""The guided survey, as the page sees it. It belongs to the server's thread."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rssi_common.errors import UserError
from rssi_console.survey.guide import Phase, SurveyGuide
from rssi_console.survey.prompts import LABELS, prompt_of
from rssi_console.survey.scans import feed_scans
from rssi_console.survey.store import REPORT, SurveyStore, spare_tags
from rssi_console.web.forms import Form
from rssi_console.web.sessions import LoginSession
from rssi_console.web.view_model import ViewModel

if TYPE_CHECKING:
    from rssi_msgs import msg


class SurveyApi:
    """The survey's web API. It holds a guide until `close`, or until no page is open."""

    def __init__(self, view: ViewModel) -> None:
        self._view = view
        self._guide: SurveyGuide | None = None

    @property
    def training(self) -> bool:
        """Whether it needs the scans' ticks although nobody has a page open."""
        guide = self._guide
        return guide is not None and guide.phase is Phase.TRAINING

    def close(self) -> None:
        if self._guide:
            self._guide.cancel()
            self._guide.store.close()
            self._guide = None

    def on_scans(self, batch: msg.RssiScanArray) -> None:
        if self._guide:
            before = self._instruction(self._guide)
            feed_scans(self._guide, batch)
            if self._instruction(self._guide) != before:
                self._view.notify()

    async def handle(self, name: str, form: Form, session: LoginSession) -> dict[str, Any]:
        """Carry out `open`, `close`, `report` or one of the guide's commands."""
        answer = {'success': True, 'message': ''}
        if name == 'close':
            self.close()
        elif name == 'open':
            self.close()
            store = SurveyStore(self._view.vehicle, form.text('tag'), afresh=form.flag('afresh'))
            self._guide = SurveyGuide(store, self._guarded)
        elif not self._guide:
            raise UserError('The survey is not open.')
        elif name == 'report':
            answer['report'] = (self._guide.store.folder / REPORT).read_text(encoding='utf-8')
        else:
            zone, stretch = form.text('zone'), form.integer('stretch')
            self._guide.do(name, session.operator, zone=zone, stretch=stretch)
        return answer

    def describe(self) -> dict[str, Any]:
        """Return what the page shows, as JSON values."""
        guide = self._guide
        if not guide:
            return {'open': False, 'tags': spare_tags(self._view.vehicle)}
        data = guide.store.data
        return {
            'open': True,
            'prompt': asdict(prompt_of(guide)),
            'busy': guide.activity is not None,
            'commands': [(command, LABELS[command]) for command in guide.commands()],
            'share': guide.store.coverage.share,
            'zones': [asdict(cover) for cover in guide.store.coverage.zones],
            'stretches': [
                {'zone': each.zone, 'heard': sum(map(bool, each.spots)), 'undone': each.undone}
                for each in data.stretches
            ],
            'forecast': data.forecast,
        }

    def _guarded(self) -> bool:
        overview = self._view.overview() or {'packages': []}
        return any(package['guarded'] for package in overview['packages'])

    @staticmethod
    def _instruction(guide: SurveyGuide) -> tuple[str, str]:
        prompt = prompt_of(guide)
        return prompt.title, prompt.text
