"""The entry point that every node's executable shares."""

import gc
import os
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any

import rclpy
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from rssi_common import logs
from rssi_common.causes import Cause
from rssi_common.errors import EXIT_USER_ERROR, UserError, explain
from rssi_common.ros import dds, topics
from rssi_common.ros.executor import NodeExecutor
from rssi_common.ros.health import ERROR, Status
from rssi_common.ros.node import VehicleNode, notice
from rssi_common.ros.params_file import PROBLEM_VARIABLE
from rssi_common.watchdog import Watchdog, end_with_any_thread, end_with_supervisor, shared_timeout
from rssi_msgs import msg

RETRY_S = 10.0

NodeClass = type[VehicleNode[Any]]


def spin(*classes: NodeClass) -> None:
    """Run these nodes in this process until Ctrl-C or SIGTERM.

    One that cannot start does not hold up the others, and is tried again.
    """
    # Our own handlers only take note, so no callback is cut short and `close` can still publish.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    end_with_supervisor()
    end_with_any_thread()
    logs.drop_output_when_blocked()
    dds.confine()
    with ExitStack() as cleanup:
        arguments = [sys.argv[0], *logs.NO_LOG_FILE, *sys.argv[1:]]
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        cleanup.callback(rclpy.try_shutdown)
        executor = NodeExecutor()
        # This node makes DDS open its sockets while the process has no others.
        probe = rclpy.create_node('_probe', enable_rosout=False, start_parameter_services=False)
        exposure = dds.exposure()
        waiting = _start(classes, executor, cleanup)
        probe.destroy_node()
        if not (nodes := executor.get_nodes()):
            sys.exit(EXIT_USER_ERROR)
        first = next(iter(nodes))
        if exposure:
            _report_fault(first, 'DDS', Cause.NETWORK_EXPOSED, exposure)
        if problem := os.environ.get(PROBLEM_VARIABLE):
            _report_fault(first, 'params_file', Cause.FILE_DAMAGED, problem)
        watchdog = Watchdog(shared_timeout([node.settings.watchdog_s for node in nodes]))
        cleanup.callback(watchdog.close)
        watchdog.feed()
        first.every(0.25, watchdog.feed)  # also wakes the loop, to look at `signals`
        gc.freeze()  # or each full collection would walk every module, and hold up an alarm
        tried_s = time.monotonic()
        while not signals:
            executor.spin_once()
            if waiting and time.monotonic() - tried_s > RETRY_S:
                waiting, tried_s = _start(waiting, executor, cleanup), time.monotonic()
    for number in (signal.SIGINT, signal.SIGTERM):  # a second one must not spoil the exit code
        signal.signal(number, signal.SIG_IGN)


def _start(
    classes: Iterable[NodeClass], executor: NodeExecutor, cleanup: ExitStack
) -> list[NodeClass]:
    """Start each node that can start, and return the others."""
    failed = []
    for node_class in classes:
        node = node_class.__new__(node_class)  # apart from __init__, to free what that leaves
        try:
            node.__init__()  # type: ignore[misc]
        except (UserError, OSError) as error:
            print(f'error: {explain(error)}', file=sys.stderr)
            failed.append(node_class)
            with suppress(AttributeError):  # it failed before it had a name to free
                node.destroy_node()
        else:
            cleanup.callback(node.destroy_node)
            cleanup.callback(node.close)
            executor.add_node(node)
    return failed


def _report_fault(node: VehicleNode[Any], subject: str, cause: Cause, detail: str) -> None:
    """Report a fault that lasts as long as this process. Guarding goes on."""
    get_logger(subject).error(detail)
    node.health.add(subject, lambda: Status(ERROR, detail))
    publisher = node.advertise(topics.NODE_STATUS)
    status = msg.NodeStatus(node=subject, notices=[notice(cause, detail)])
    node.every(1.0, lambda: publisher.publish(status))
