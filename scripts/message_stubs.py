"""Write type stubs of the ROS messages that we use, so that mypy checks every field.

Before Kilted, the Python classes that ROS generates have no annotations.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from rosidl_adapter import parser

PACKAGES = (
    'builtin_interfaces',
    'diagnostic_msgs',
    'geometry_msgs',
    'rssi_msgs',
    'sensor_msgs',
    'std_msgs',
    'visualization_msgs',
)
_PRIMITIVES = {
    'bool': 'bool',
    'byte': 'bytes',
    'float32': 'float',
    'float64': 'float',
    'string': 'str',
    'wstring': 'str',
}
_IMPORTS = [
    'import collections.abc, dataclasses, typing',
    *(f'import {package}.msg' for package in PACKAGES),
]


def _annotation(field_type: parser.Type) -> str:
    if field_type.is_primitive_type():
        item = _PRIMITIVES.get(field_type.type, 'int')
    else:
        item = f'{field_type.pkg_name}.msg.{field_type.type}'
    return f'collections.abc.Sequence[{item}]' if field_type.is_array else item


def _message(specification: parser.MessageSpecification) -> Iterator[str]:
    yield '@dataclasses.dataclass(kw_only=True)'
    yield f'class {specification.msg_name}:'
    yield '    SLOT_TYPES: typing.ClassVar[tuple[object, ...]]'
    for constant in specification.constants:
        yield f'    {constant.name}: typing.ClassVar[{_PRIMITIVES.get(constant.type, "int")}]'
    for field in specification.fields:
        yield f'    {field.name}: {_annotation(field.type)} = ...'


def _service(specification: parser.ServiceSpecification) -> Iterator[str]:
    yield from _message(specification.request)
    yield from _message(specification.response)
    yield f'class {specification.srv_name}:'
    yield f'    Request: typing.TypeAlias = {specification.request.msg_name}'
    yield f'    Response: typing.TypeAlias = {specification.response.msg_name}'


def _write(path: Path, classes: Iterable[Iterable[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('\n'.join([*_IMPORTS, *(line for lines in classes for line in lines), '']))


def main(folder: Path) -> None:
    for package in PACKAGES:
        share = Path(sys.prefix, 'share', package)
        messages = [parser.parse_message_file(package, f) for f in sorted(share.glob('msg/*.msg'))]
        services = [parser.parse_service_file(package, f) for f in sorted(share.glob('srv/*.srv'))]
        _write(folder / package / '__init__.pyi', [])
        _write(folder / package / 'msg.pyi', map(_message, messages))
        _write(folder / package / 'srv.pyi', map(_service, services))


if __name__ == '__main__':
    main(Path(sys.argv[1]))
