"""Two hosts on this machine: network namespaces that are joined to each other and nothing else."""

import ctypes
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

_CLONE_NEWNET = 0x40000000
_libc = ctypes.CDLL(None, use_errno=True)


@dataclass(frozen=True)
class Host:
    """It lasts as long as the process that holds it."""

    pid: int
    address: str

    @contextmanager
    def entered(self) -> Iterator[None]:
        """The sockets, threads and processes that this thread makes meanwhile are on this host."""
        with open('/proc/thread-self/ns/net') as home, open(f'/proc/{self.pid}/ns/net') as there:
            _join(there.fileno())
            try:
                yield
            finally:
                _join(home.fileno())

    def run(self, command: str) -> str:
        with self.entered():
            return subprocess.check_output(command.split(), text=True)

    def lose(self, percent: int) -> None:
        """From now on, drop this share of the packets that arrive from the other host."""
        self.run('nft flush ruleset')
        self.run('nft add table inet loss')
        self.run('nft add chain inet loss in { type filter hook input priority 0 ; }')
        chance = f'numgen random mod 100 lt {percent}' if percent < 100 else ''
        self.run(f'nft add rule inet loss in iif wifi {chance} drop')


@contextmanager
def two_hosts() -> Iterator[tuple[Host, Host]]:
    """Yield a vehicle computer and a host on its Wi-Fi. This needs root, `ip` and `nft`."""
    with ExitStack() as stack:
        hosts = []
        for address in ('10.42.0.1', '10.42.0.2'):
            command = ['unshare', '--net', 'sh', '-c', 'echo ready && exec cat']
            holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            stack.enter_context(holder)
            if not (holder.stdout and holder.stdout.readline()):
                raise PermissionError('cannot make a network namespace')
            hosts.append(Host(holder.pid, address))
        vehicle, other = hosts
        vehicle.run(f'ip link add name wifi type veth peer name wifi netns {other.pid}')
        for host in hosts:
            host.run(f'ip address add {host.address}/24 dev wifi')
            host.run('ip link set lo up')
            host.run('ip link set wifi up')
            host.run('ip route add default dev wifi')
        yield vehicle, other


def _join(descriptor: int) -> None:
    if _libc.setns(descriptor, _CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
