"""The entry point that every node's executable shares."""

import gc
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from rssi_common import dds
from rssi_common.errors import EXIT_USER_ERROR, UserError, explain
from rssi_common.node import VehicleNode
from rssi_common.watchdog import Watchdog, end_with_any_thread, end_with_supervisor


def spin(*constructors: Callable[[], VehicleNode[Any]]) -> None:
    """Run these nodes in this process until Ctrl-C or SIGTERM."""
    # Our own handlers only take note, so no callback is cut short and `close` can still publish.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    end_with_supervisor()
    end_with_any_thread()
    dds.confine()
    with ExitStack() as cleanup:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        cleanup.callback(rclpy.try_shutdown)
        executor = SingleThreadedExecutor()
        nodes = [_start(constructor, cleanup) for constructor in constructors]
        for node in nodes:
            executor.add_node(node)
        watchdog = Watchdog(max(node.settings.watchdog_s for node in nodes))
        cleanup.callback(watchdog.close)
        nodes[0].every(0.25, watchdog.feed)  # also wakes the loop, to look at `signals`
        gc.freeze()  # or each full collection would walk every module, and hold up an alarm
        while not signals:
            executor.spin_once()
    for number in (signal.SIGINT, signal.SIGTERM):  # a second one must not spoil the exit code
        signal.signal(number, signal.SIG_IGN)


def _start(constructor: Callable[[], VehicleNode[Any]], cleanup: ExitStack) -> VehicleNode[Any]:
    try:
        node = constructor()
    except (UserError, OSError) as error:
        print(f'error: {explain(error)}', file=sys.stderr)
        sys.exit(EXIT_USER_ERROR)
    cleanup.callback(node.destroy_node)
    cleanup.callback(node.close)
    return node
