"""The manual and the commands' help agree with the code."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rssi_guard.cli import build_parser, verb_files, verb_help

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / 'README.md', *sorted(ROOT.glob('docs/*.md'))]


def commands_in(text):
    joined = text.replace('\\\n', ' ')
    for line in re.findall(r'^\s*(?:\.venv/bin/)?rssi-guard ([a-z-]+ [^|>\n]*)', joined, re.M):
        yield shlex.split(line, comments=True)


def test_the_reference_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / 'scripts/reference.py'], text=True)
    assert generated == (ROOT / 'docs/reference.md').read_text(), 'run `make reference`'


@pytest.mark.parametrize('verb', verb_files())
def test_every_verb_has_an_example_that_parses(verb):
    _, found, example = verb_help(verb_files()[verb]).partition('Example')
    assert found
    assert f'rssi-guard {verb}' in example
    for arguments in commands_in(example):
        assert build_parser(arguments[0]).parse_args(arguments).run


@pytest.mark.parametrize('page', PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    text = page.read_text()
    targets = re.findall(r'\]\((?!https?:)([^)#]+)', text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    for block in re.findall(r'^```(?:sh|bash)\n(.*?)^```', text, re.M | re.S):
        for arguments in commands_in(block):
            assert build_parser(arguments[0]).parse_args(arguments).run
