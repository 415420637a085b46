"""The guided survey, as the page sees it. It belongs to the server's thread."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rssi_common.errors import UserError
from rssi_console.survey.guide import Phase, SurveyGuide
from rssi_console.survey.prompts import prompt_of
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
        self._installer: LoginSession | None = None  # whoever gave the last command

    @property
    def training(self) -> bool:
        """Whether it needs the scans' ticks although nobody has a page open."""
        guide = self._guide
        return guide is not None and guide.phase is Phase.TRAINING

    def close(self) -> None:
        """Save what is under way, and close the survey."""
        guide, self._guide = self._guide, None
        if guide:
            with suppress(UserError, OSError):  # a full disk must not keep the folder locked
                guide.stop()
            guide.store.close()

    def on_scans(self, batch: msg.RssiScanArray) -> None:
        if self._guide:
            before = self._instruction(self._guide)
            feed_scans(self._guide, batch)
            if self._instruction(self._guide) != before:
                self._view.notify()

    async def handle(self, name: str, form: Form, session: LoginSession) -> dict[str, Any]:
        """Carry out `open`, `close`, `report` or one of the guide's commands."""
        answer = {'success': True, 'message': ''}
        if name == 'open':
            self.close()
            store = SurveyStore(self._view.vehicle, form.text('tag'), afresh=form.flag('afresh'))
            self._guide = SurveyGuide(store, self._guarded)
        elif not self._guide:
            raise UserError('The survey is not open.')
        elif name == 'close':
            self._guide.stop()
            self.close()
        elif name == 'report':
            answer['report'] = (self._guide.store.folder / REPORT).read_text(encoding='utf-8')
        else:
            zone, stretch = form.text('zone'), form.integer('stretch')
            self._guide.do(name, session.operator, zone=zone, stretch=stretch)
            self._installer = session
            self._guide.mark_shown()
        return answer

    def describe(self, session: LoginSession | None) -> dict[str, Any]:
        """Return what the page of this session shows, as JSON values."""
        guide = self._guide
        if not guide:
            return {'open': False, 'tags': spare_tags(self._view.vehicle)}
        if session is self._installer:  # a screen in the cab does not stand in for the phone
            guide.mark_shown()
        store = guide.store
        return {
            'open': True,
            'tag': store.data.tag,
            'prompt': asdict(prompt_of(guide)),
            'busy': guide.activity is not None,
            'share': store.coverage.share,
            'zones': [asdict(each) for each in store.coverage.zones],
            'stretches': [
                {'zone': s.zone, 'measured': s.measured, 'undone': s.undone, 'skipped': s.skipped}
                for s in store.data.stretches
            ],
            'forecast': store.training.forecast if store.training else '',
            'tests': [
                {'finding': each.finding, 'outcome': each.outcome, 'current': each in store.tests}
                for each in store.data.tests
            ],
            'has_report': (store.folder / REPORT).exists(),
        }

    def _guarded(self) -> bool:
        overview = self._view.overview()
        return bool(overview and any(package.guarded for package in overview.packages))

    @staticmethod
    def _instruction(guide: SurveyGuide) -> tuple[str, str]:
        prompt = prompt_of(guide)
        return prompt.title, prompt.text
