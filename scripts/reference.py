"""Print docs/reference.md from the code. `make reference` saves it, and a test keeps it current."""

from collections.abc import Iterator
from typing import Any

from rssi_bringup.processes import node_names
from rssi_centre import settings as centre
from rssi_common.boards import Anchor, Network, Tag
from rssi_common.causes import Cause, in_words
from rssi_common.plugins import settings_classes
from rssi_common.ros import topics
from rssi_common.settings import REQUIRED, NodeSettings, settings_of
from rssi_common.shipment import Package
from rssi_common.vehicle import Box, Vehicle
from rssi_guard.cli import verb_files, verb_help
from rssi_guard.markdown import markdown_table

SECTIONS = {
    'Top level': Vehicle,
    '`box`': Box,
    '`network`': Network,
    'Each of `anchors`': Anchor,
    'Each of `tags`': Tag,
    'Each of `packages`': Package,
}
CENTRE_SECTIONS = {
    'Top level of the centre file': centre.CentreSettings,
    '`broker`': centre.BrokerSettings,
    '`page`': centre.PageSettings,
    'Each of `contacts`': centre.Contact,
    'Each of `deadlines`': centre.Deadline,
}


def type_name(kind: Any) -> str:
    return f'`{kind.__module__.partition(".")[0]}/{kind.__name__}`'


def interfaces() -> Iterator[str]:
    yield '## Topics\n'
    yield 'Names are relative, so they follow a namespace. Nodes also publish `/diagnostics`.\n'
    yield 'The files in [rssi_msgs](../rssi_msgs) explain each field.\n'
    rows = []
    for topic in (*topics.TOPICS, topics.external_alarm('NAME')):
        qos = topic.qos
        policies = f'{qos.reliability.name}, {qos.durability.name}, {qos.depth}'
        rows.append([f'`{topic.name}`', type_name(topic.type), policies.lower(), topic.description])
    yield markdown_table(['Topic', 'Type', 'Subscribe with', 'Meaning'], rows)
    yield '## Services\n'
    services = (*topics.SERVICES, topics.TEST_SIREN)
    rows = [[f'`{each.name}`', type_name(each.type), each.description] for each in services]
    yield markdown_table(['Service', 'Type', 'Meaning'], rows)
    yield '## Causes\n'
    yield markdown_table(['Cause', 'Meaning'], [[f'`{c.value}`', in_words(c)] for c in Cause])


def settings_table(record: type, leave_out: type | None = None) -> str:
    common = [setting.name for setting in settings_of(leave_out)] if leave_out else []
    rows = []
    for setting in settings_of(record):
        default = list(setting.default) if setting.is_list else setting.default
        shown = 'required' if default is REQUIRED else f'`{default!r}`'
        shown = shown.lower() if isinstance(default, bool) else shown
        allowed = '{:g} to {:g}'.format(*setting.limits) if setting.limits else ''
        if setting.name not in common:
            allowed = allowed or ', '.join(setting.choices)
            rows.append([f'`{setting.name}`', shown, allowed, setting.description])
    return markdown_table(['Key', 'Default', 'Range', 'Meaning'], rows)


def vehicle_file() -> Iterator[str]:
    yield '## The vehicle file\n'
    yield 'YAML that starts with `version: 1`. Paths count from its own folder.\n'
    for title, record in SECTIONS.items():
        yield f'### {title}\n'
        yield settings_table(record)
    yield '## Parameters\n'
    yield (
        'Each node has a section of the vehicle file under its own name. The same keys are '
        'read-only ROS parameters, which override the file; `vehicle` names the file. A change '
        'takes effect when the node restarts.\n'
    )
    yield '### Every node\n'
    yield settings_table(NodeSettings)
    for node in node_names():
        yield f'### `{node}`\n'
        yield settings_table(settings_classes()[node], leave_out=NodeSettings)


def centre_file() -> Iterator[str]:
    yield '## The centre file\n'
    yield '`centre.yaml` starts with `version: 1`. A change needs a restart of the centre.\n'
    for title, record in CENTRE_SECTIONS.items():
        yield f'### {title}\n'
        yield settings_table(record)


def commands() -> Iterator[str]:
    yield '## Commands\n'
    yield (
        'Results go to standard output, progress and errors to standard error. The exit code is 2 '
        'for bad input. `rssi-guard VERB --help` gives the options and an example.\n'
    )
    rows = [[f'`{verb}`', verb_help(file).splitlines()[0]] for verb, file in verb_files().items()]
    yield markdown_table(['Verb', 'Does'], rows)


if __name__ == '__main__':
    print('# Reference\n\n`make reference` writes this page from the code.\n')
    print(*interfaces(), *vehicle_file(), *centre_file(), *commands(), sep='\n', end='')
