from setuptools import find_packages, setup

setup(
    name='movement_detector',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/movement_detector']),
        ('share/movement_detector', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': ['detector = movement_detector.ros.node:main'],
        'rssi_guard.nodes': ['detector = movement_detector.ros.node:DetectorNode'],
        'rssi_guard.settings': ['detector = movement_detector.settings:DetectorSettings'],
    },
)
