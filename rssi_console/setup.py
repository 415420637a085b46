from setuptools import find_packages, setup

setup(
    name='rssi_console',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    package_data={'rssi_console.survey': ['*.html'], 'rssi_console.web': ['static/*']},
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_console']),
        ('share/rssi_console', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': ['console = rssi_console.ros.node:main'],
        'rssi_guard.nodes': ['console = rssi_console.ros.node:ConsoleNode'],
        'rssi_guard.settings': ['console = rssi_console.web.settings:ConsoleSettings'],
    },
)
