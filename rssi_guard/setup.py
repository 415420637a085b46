from setuptools import find_packages, setup

NODES = ('console', 'markers', 'recorder', 'siren', 'uplink')

setup(
    name='rssi_guard',
    version='0.1.0',
    packages=find_packages(exclude=['test']),
    package_data={
        'rssi_console.web': ['static/*'],
        'rssi_records.report': ['templates/*'],
        'rssi_console.survey': ['*.html'],
    },
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_guard']),
        ('share/rssi_guard', ['package.xml']),
        ('bin', ['scripts/rssi-guard']),  # on the path, whereas nodes go where ROS looks for them
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': [
            'rssi-guard = rssi_guard.cli:main',
            *(f'{node} = rssi_guard.{node}.node:main' for node in NODES),
        ]
    },
)
