"""Run a vehicle's nodes as processes and restart any that ends, without `launch`."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rssi_bringup.processes import (
    ENVIRONMENT,
    ProcessSpec,
    parameter_arguments,
    plan_processes,
    shared_parameters,
    wanted_nodes,
)
from rssi_common.errors import EXIT_USER_ERROR
from rssi_common.last_good import load_in_force
from rssi_common.logs import LogPipe
from rssi_common.namespaces import absolute_namespace
from rssi_common.watchdog import SUPERVISOR_VARIABLE

RESPAWN_S = 0.2
RETRY_S = 3.0  # after a node has said what is wrong, such as a port in use
STOP_S = 8.0
# These end last, so that they still pass on what the others say as they stop.
_STOPPED_LAST = ('recorder', 'uplink')


class Supervisor:
    """A context manager that runs the nodes of a vehicle, and restarts any that ends.

    `parameters` overrides the vehicle file, as {node: {name: value}}.
    `modules` names a Python module to run in place of a process's own, as {process: module}.
    """

    def __init__(
        self,
        vehicle_path: str | Path,
        *,
        namespace: str = '',
        domain: int | None = None,
        composed: bool = False,
        nodes: Sequence[str] | None = None,
        parameters: Mapping[str, Mapping[str, object]] | None = None,
        modules: Mapping[str, str] | None = None,
        log_level: str = 'info',
    ) -> None:
        self.vehicle = load_in_force(vehicle_path)
        self.namespace = absolute_namespace(namespace)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        nodes = wanted_nodes(self.vehicle) if nodes is None else nodes
        self._plan = [
            replace(process, module=(modules or {}).get(process.name, process.module))
            for process in plan_processes(nodes, composed)
        ]
        overrides = shared_parameters(self.vehicle, nodes)
        for node, values in (parameters or {}).items():
            overrides |= {f'{node}:{name}': value for name, value in values.items()}
        self._ros_arguments = ['--ros-args', '-r', f'__ns:={self.namespace}']
        self._ros_arguments += ['--log-level', log_level, *parameter_arguments(overrides)]
        self._environment = (
            os.environ
            | ENVIRONMENT
            | {
                SUPERVISOR_VARIABLE: str(os.getpid()),
                'PYTHONSAFEPATH': '1',  # or -m would import from the working directory
            }
        )
        if domain is not None:
            self._environment['ROS_DOMAIN_ID'] = str(domain)
        self._stopping = threading.Event()
        self._changing = threading.Condition()

    def __enter__(self) -> 'Supervisor':
        self._log = LogPipe()
        for process in self._plan:
            with self._changing:
                threading.Thread(target=self._supervise, args=[process], daemon=True).start()
                self._changing.wait(STOP_S)  # for its first start, which keeps the order
        return self

    def __exit__(self, *_: object) -> None:
        with self._changing:
            self._stopping.set()
        self._stop(name for name in self.processes if name not in _STOPPED_LAST)
        self._stop(name for name in self.processes if name in _STOPPED_LAST)
        self._log.close()

    def _supervise(self, process: ProcessSpec) -> None:
        command = [sys.executable, '-m', process.module, *process.arguments, *self._ros_arguments]
        code = None
        while True:
            with self._changing:
                if self._stopping.is_set():
                    return
                if code is not None:
                    self._log.write_line(
                        f'{process.name} ended with code {code}; starting it again'
                    )
                child = self.processes[process.name] = subprocess.Popen(
                    command,
                    env=self._environment,
                    stdin=subprocess.DEVNULL,
                    stdout=self._log.descriptor,
                    stderr=self._log.descriptor,
                    start_new_session=True,  # Ctrl-C reaches us alone, and we stop them in order
                )
                self._changing.notify_all()
            code = child.wait()
            self._stopping.wait(RETRY_S if code == EXIT_USER_ERROR else RESPAWN_S)

    def _stop(self, names: Iterable[str]) -> None:
        children = [self.processes[name] for name in names]
        for child in children:
            child.terminate()
            child.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + STOP_S
        for child in children:
            try:
                child.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
