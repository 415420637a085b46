"""The manual and the commands' help agree with the code."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rssi_guard.cli import build_parser, verb_files, verb_help

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob('*.md'), *ROOT.glob('docs/*.md'), *ROOT.glob('[!.]*/README.md')])


def commands_in(text):
    joined = text.replace('\\\n', ' ')
    for line in re.findall(r'^\s*(?:\.venv/bin/)?rssi-guard ([a-z-]+ [^|>\n]*)', joined, re.M):
        yield shlex.split(line, comments=True)


@pytest.mark.slow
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


def anchors_in(page):
    """Return the fragments that GitHub gives the page's headings."""
    headings = re.findall(r'^#+ (.+)', page.read_text(), re.M)
    return {re.sub(r'[^\w -]', '', heading).lower().replace(' ', '-') for heading in headings}


each_page = pytest.mark.parametrize('page', PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for path, anchor in re.findall(r'\]\((?!https?:)([^)#]*)#?([^)]*)\)', page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            broken.append(f'{path}#{anchor}')
    assert broken == []


@each_page
def test_commands_parse(page):
    text = page.read_text()
    blocks = re.findall(r'^```(?:sh|bash)\n(.*?)^```', text, re.M | re.S)
    crew_commands = re.findall(r'`(rssi-guard [^`]*--operator [^`]*)`', text)
    for arguments in commands_in('\n'.join(blocks + crew_commands)):
        assert build_parser(arguments[0]).parse_args(arguments).run


def test_the_readme_leads_to_every_page():
    readme = (ROOT / 'README.md').read_text()
    assert [page.name for page in ROOT.glob('docs/*.md') if f'docs/{page.name}' not in readme] == []


def test_the_map_of_the_code_links_each_name_to_its_definition():
    links = re.findall(r'\[`([\w.]+)`\]\(\.\./(\S+\.py)\)', (ROOT / 'docs/code.md').read_text())
    assert links
    for name, path in links:
        defined = re.findall(r'(?:class|def) (\w+)', (ROOT / path).read_text())
        assert set(name.split('.')) <= set(defined), f'{name} is not in {path}'
