"""The `rssi-guard` command. Each module in `verbs` is one verb, and its docstring is its help."""

import argparse
import ast
import importlib
import logging
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from rssi_common.errors import EXIT_USER_ERROR, UserError, explain

_EXAMPLE = """Example:
  rssi-guard demo
  rssi-guard train --help
"""


def verb_files() -> dict[str, Path]:
    """Return the module of each verb."""
    files = sorted(Path(__file__).with_name('verbs').glob('[a-z]*.py'))
    return {file.stem.rstrip('_').replace('_', '-'): file for file in files}


def verb_help(file: Path) -> str:
    """Return a verb's help without importing it."""
    return ast.get_docstring(ast.parse(file.read_bytes())) or ''


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """Return the parser. Only the chosen verb is imported, which keeps start-up quick."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog='rssi-guard',
        description='Raises an alarm when a tagged package leaves a truck.',
        epilog=_EXAMPLE,
        formatter_class=layout,
    )
    verbs = parser.add_subparsers(metavar='VERB', required=True)
    files = verb_files()
    for name in [chosen] if chosen in files else files:
        assert name
        text = verb_help(files[name])
        verb = verbs.add_parser(
            name, help=text.partition('\n')[0], description=text, formatter_class=layout
        )
        if name == chosen:
            module = importlib.import_module(f'rssi_guard.verbs.{files[name].stem}')
            module.add_arguments(verb)
            verb.set_defaults(run=module.run)
    return parser


def _use_utf8() -> None:
    """Start again in Python's UTF-8 mode, if the locale cannot encode every name."""
    if {sys.getfilesystemencoding(), sys.stdout.encoding if sys.stdout else 'utf-8'} != {'utf-8'}:
        wanted = {'PYTHONUTF8': '1', 'PYTHONIOENCODING': 'utf-8'}
        if not wanted.items() <= os.environ.items():
            os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | wanted)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one verb, and return the exit code."""
    if arguments is None:
        _use_utf8()
        # Before NumPy loads. Our matrices are small, and the library's idle threads spin.
        os.environ.setdefault('OPENBLAS_NUM_THREADS', '1')
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ['--help']
    logging.basicConfig(format='%(message)s', level=logging.WARNING)
    try:
        args = build_parser(arguments[0]).parse_args(arguments)
        code = args.run(args) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (UserError, OSError) as error:
        print(f'rssi-guard: error: {explain(error)}', file=sys.stderr)
        return EXIT_USER_ERROR
    except UnicodeError as error:  # in an argument or a file's name; the readers name their line
        print(f'rssi-guard: error: some text is not UTF-8 ({error})', file=sys.stderr)
        return EXIT_USER_ERROR
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return code
