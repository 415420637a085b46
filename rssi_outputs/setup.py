from setuptools import find_packages, setup

setup(
    name='rssi_outputs',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_outputs']),
        ('share/rssi_outputs', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': [
            'siren = rssi_outputs.ros.siren_node:main',
            'uplink = rssi_outputs.ros.uplink_node:main',
            'markers = rssi_outputs.ros.markers_node:main',
        ],
        'rssi_guard.nodes': [
            'siren = rssi_outputs.ros.siren_node:SirenNode',
            'uplink = rssi_outputs.ros.uplink_node:UplinkNode',
            'markers = rssi_outputs.ros.markers_node:MarkersNode',
        ],
        'rssi_guard.settings': [
            'siren = rssi_outputs.siren.settings:SirenSettings',
            'uplink = rssi_outputs.uplink.settings:UplinkSettings',
            'markers = rssi_outputs.markers.settings:MarkersSettings',
        ],
    },
)
