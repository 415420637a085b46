"""Read a consignment or a route that the page uploads.

A child process reads it, so that a large file does not delay an alarm, and the node does not keep
the reader's libraries in memory.
"""

import asyncio
import base64
import json
import sys
from typing import Any

from rssi_common.errors import UserError
from rssi_console.web.forms import Form
from rssi_console.web.sessions import LoginSession

READ_S = 25.0
_OPTIONS = ('name', 'sheet', 'date_order', 'decimal_mark')
_READERS = {'read': 'rssi_console.consignment_reader', 'route': 'rssi_console.route_reader'}


class ConsignmentUpload:
    """The web API that reads a file, one at a time. It changes nothing."""

    def __init__(self) -> None:
        self._reading = asyncio.Lock()

    async def handle(self, name: str, form: Form, _: LoginSession) -> dict[str, Any]:
        """Return the shipment and the reader's notes, or a question, or why it cannot be read."""
        if name not in _READERS:
            raise UserError('There is no such action.')
        options = json.dumps({option: form.text(option) for option in _OPTIONS})
        try:
            content = base64.b64decode(form.long_text('content'), validate=True)
        except ValueError:
            raise UserError('The content must be in base64.') from None
        async with self._reading:
            reader = await asyncio.create_subprocess_exec(
                *(sys.executable, '-m', _READERS[name], options),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
            )
            try:
                output, _errors = await asyncio.wait_for(reader.communicate(content), READ_S)
            except asyncio.TimeoutError:
                reader.kill()
                raise UserError(f'The file could not be read within {READ_S:g} s.') from None
        if reader.returncode:
            raise UserError("The file could not be read. The console's log says why.")
        return dict(json.loads(output))
