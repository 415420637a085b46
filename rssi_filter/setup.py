from setuptools import find_packages, setup

setup(
    name='rssi_filter',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_filter']),
        ('share/rssi_filter', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': ['filter = rssi_filter.ros.node:main'],
        'rssi_guard.nodes': ['filter = rssi_filter.ros.node:FilterNode'],
        'rssi_guard.settings': ['filter = rssi_filter.settings:FilterSettings'],
    },
)
