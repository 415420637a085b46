"""Run the nodes that the command line names in one process, to save memory."""

import argparse

from rclpy.utilities import remove_ros_args

from rssi_bringup.processes import node_class
from rssi_common.ros.entry import spin
from rssi_common.vehicle import NODES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('nodes', nargs='+', choices=NODES)
    spin(*map(node_class, parser.parse_args(remove_ros_args()[1:]).nodes))


if __name__ == '__main__':
    main()
