from setuptools import find_packages, setup

setup(
    name='rssi_driver',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_driver']),
        ('share/rssi_driver', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': ['driver = rssi_driver.ros.node:main'],
        'rssi_guard.nodes': ['driver = rssi_driver.ros.node:DriverNode'],
        'rssi_guard.settings': ['driver = rssi_driver.settings:DriverSettings'],
    },
)
