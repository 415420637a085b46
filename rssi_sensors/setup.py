from setuptools import find_packages, setup

NODES = ('dose', 'route', 'temperature')

setup(
    name='rssi_sensors',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_sensors']),
        ('share/rssi_sensors', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': [f'{node} = rssi_sensors.ros.{node}_node:main' for node in NODES],
        'rssi_guard.nodes': [
            f'{node} = rssi_sensors.ros.{node}_node:{node.title()}Node' for node in NODES
        ],
        'rssi_guard.settings': [
            f'{node} = rssi_sensors.{node}.settings:{node.title()}Settings' for node in NODES
        ],
    },
)
