"""What the tests of the console do in Chromium, as a crew would."""

import shutil

from playwright.sync_api import expect

CHROMIUM = shutil.which('chromium')
PHONE = {'width': 390, 'height': 844}

expect.set_options(timeout=60_000)


def press(page, name):
    """Press a button: the one in the dialog, if that has one of this name."""
    page.get_by_role('button', name=name, exact=True).last.click()


def confirm(page, name):
    """Press a button of the dialog."""
    page.locator('dialog').get_by_role('button', name=name).click()


def log_in(page, secret, operator='driver'):
    page.get_by_label('Operator').fill(operator)
    page.get_by_label('Secret').fill(secret)
    page.get_by_label('Secret').press('Enter')
