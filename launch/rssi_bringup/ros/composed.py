"""An executable that runs any installed nodes, named on the command line, in one process."""

import argparse
import pkgutil
import sys

from rclpy.utilities import remove_ros_args

from rssi_common.errors import EXIT_USER_ERROR
from rssi_common.plugins import installed_nodes
from rssi_common.ros.entry import spin


def main() -> None:
    plugins = installed_nodes()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('nodes', nargs='+', choices=plugins)
    classes = []
    for name in parser.parse_args(remove_ros_args()[1:]).nodes:
        try:
            classes.append(pkgutil.resolve_name(plugins[name].node))
        except Exception as error:  # the other nodes still run
            print(f'error: cannot load {plugins[name].node}: {error!r}', file=sys.stderr)
    if not classes:
        sys.exit(EXIT_USER_ERROR)
    spin(*classes)


if __name__ == '__main__':
    main()
