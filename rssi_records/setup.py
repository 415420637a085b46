from setuptools import find_packages, setup

setup(
    name='rssi_records',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    package_data={'rssi_records.report': ['templates/*']},
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_records']),
        ('share/rssi_records', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': ['recorder = rssi_records.ros.recorder_node:main'],
        'rssi_guard.nodes': ['recorder = rssi_records.ros.recorder_node:RecorderNode'],
        'rssi_guard.settings': ['recorder = rssi_records.recorder.settings:RecorderSettings'],
    },
)
