"""A client of the running nodes, for ordinary blocking code."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar, overload
from uuid import uuid4

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from rssi_common import logs
from rssi_common.errors import UserError
from rssi_common.namespaces import absolute_namespace
from rssi_common.ros import dds
from rssi_common.ros.topics import Message, Publisher, Service, Topic

Request = TypeVar('Request')
Response = TypeVar('Response')


def create_context(domain: int | None, ros_arguments: Sequence[str] = ()) -> rclpy.Context:
    """Start a ROS context that ignores our command line and leaves signals alone."""
    dds.confine()
    context = rclpy.Context()
    rclpy.init(
        args=[*logs.NO_LOG_FILE, *ros_arguments],
        context=context,
        domain_id=domain,
        signal_handler_options=SignalHandlerOptions.NO,
    )
    return context


class Inbox(Generic[Message]):
    """The messages of one topic, oldest first. With `keep`, only that many of the newest."""

    def __init__(self, name: str, keep: int | None = None) -> None:
        self.messages: list[Message] = []
        self._name = name
        self._keep = keep
        self._dropped = 0
        self._searched = 0
        self._arrival = threading.Condition()

    @property
    def latest(self) -> Message | None:
        """The newest message, or None."""
        return self.messages[-1] if self.messages else None

    def put(self, message: Message) -> None:
        with self._arrival:
            self.messages.append(message)
            if self._keep and len(self.messages) > self._keep:
                del self.messages[0]
                self._dropped += 1
            self._arrival.notify_all()

    def skip(self) -> None:
        """Make `wait_for` pass over everything that has arrived so far."""
        with self._arrival:
            self._searched = self._dropped + len(self.messages)

    def wait_for(
        self, wanted: Callable[[Message], object] = bool, timeout: float = 60.0
    ) -> Message:
        """Return the next wanted message after the one last returned, or raise TimeoutError."""

        def search() -> list[Message]:
            self._searched = max(self._searched, self._dropped)
            for message in self.messages[self._searched - self._dropped :]:
                self._searched += 1
                if wanted(message):
                    return [message]
            return []

        with self._arrival:
            if found := self._arrival.wait_for(search, timeout):
                return found[0]
        raise TimeoutError(f'not on {self._name} within {timeout:g} s; the last was {self.latest}')


class Client:
    """A node with a ROS context and a thread of its own. Use it in a `with` statement."""

    def __init__(self, namespace: str = '', domain: int | None = None) -> None:
        self.namespace = absolute_namespace(namespace)
        self._context = create_context(domain)
        self.node = rclpy.create_node(
            f'client_{uuid4().hex[:8]}',
            context=self._context,
            namespace=self.namespace,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._service_clients: dict[str, Any] = {}
        self._open = True
        self._wake = self.node.create_guard_condition(lambda: None)
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def __enter__(self) -> 'Client':
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        self._wake.trigger()
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    @overload
    def subscribe(self, topic: Topic[Message], callback: Callable[[Message], object]) -> None: ...

    @overload
    def subscribe(
        self, topic: Topic[Any], callback: Callable[[bytes], object], raw: bool
    ) -> None: ...

    def subscribe(
        self, topic: Topic[Any], callback: Callable[[Any], object], raw: bool = False
    ) -> None:
        """Call back, in the client's thread, with each message or with its serialised bytes."""
        self.node.create_subscription(topic.type, topic.name, callback, topic.qos, raw=raw)

    def listen(self, topic: Topic[Message], keep: int | None = None) -> Inbox[Message]:
        """Collect a topic's messages from now on."""
        inbox = Inbox[Message](topic.name, keep)
        self.subscribe(topic, inbox.put)
        return inbox

    def publisher(self, topic: Topic[Message]) -> Publisher[Message]:
        """Return a publisher."""
        return self.node.create_publisher(topic.type, topic.name, topic.offered)

    def call(
        self,
        service: Service[Request, Response],
        request: Request,
        timeout: float = 15.0,
        server: str = 'detector',
    ) -> Response:
        """Return a node's response."""
        if service.name not in self._service_clients:
            self._service_clients[service.name] = self.node.create_client(
                service.type, service.name
            )
        caller = self._service_clients[service.name]
        if not caller.wait_for_service(timeout):
            raise UserError(
                f'no {server} answers in namespace {self.namespace} of ROS domain '
                f'{self._context.get_domain_id()}. Is `rssi-guard run` running there?'
            )
        answered = threading.Event()
        future = caller.call_async(request)
        future.add_done_callback(lambda _: answered.set())
        if not answered.wait(timeout):
            raise UserError(f'{service.name} got no answer: see `rssi-guard status` for its effect')
        return future.result()

    def _spin(self) -> None:
        while self._open:
            self._executor.spin_once()
