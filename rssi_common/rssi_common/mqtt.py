"""What a vehicle's uplink and the control centre must agree on, to meet at one broker."""

from urllib.parse import quote

DEFAULT_PREFIX = 'rssi-guard'


def topic_name(vehicle: str) -> str:
    """Return a vehicle's name as it stands in its topics. It also names its account and folders."""
    return quote(vehicle, safe='')


def check_host(host: str) -> None:
    """Raise ValueError if a broker's name has a scheme, a path or a port with it."""
    if set('/ ') & set(host) or host.count(':') == 1:
        raise ValueError('host takes only a name or an address; the port has its own key')


def check_prefix(prefix: str) -> None:
    """Raise ValueError if no topic can start with this."""
    if not prefix or prefix[0] == '$' or set('+#') & set(prefix):
        raise ValueError('prefix must be an MQTT topic without "+", "#" or a leading "$"')
