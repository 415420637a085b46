"""What the tests of the console do in Chromium, as a crew would."""

import shutil

from playwright.sync_api import Page, ViewportSize, expect

CHROMIUM = shutil.which('chromium')
PHONE: ViewportSize = {'width': 390, 'height': 844}

expect.set_options(timeout=60_000)


def press(page: Page, name: str) -> None:
    """Press a button: the one in the dialog, if that has one of this name."""
    page.get_by_role('button', name=name, exact=True).last.click()


def confirm(page: Page, name: str) -> None:
    """Press a button of the dialog."""
    page.locator('dialog').get_by_role('button', name=name).click()


def log_in(page: Page, secret: str, operator: str = 'driver') -> None:
    page.get_by_label('Operator').fill(operator)
    page.get_by_label('Secret').fill(secret)
    page.get_by_label('Secret').press('Enter')
