from glob import glob

from setuptools import find_packages, setup

setup(
    name='rssi_bringup',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_bringup']),
        ('share/rssi_bringup', ['package.xml']),
        ('share/rssi_bringup/launch', glob('*.launch.py')),
        *((f'share/rssi_bringup/{each}', glob(f'{each}/*')) for each in ('rviz', 'systemd')),
    ],
    extras_require={'test': ['pytest']},
    entry_points={
        'console_scripts': [
            'composed = rssi_bringup.ros.composed:main',
            'dose_alarm = rssi_bringup.ros.dose_alarm:main',
            'interlock = rssi_bringup.ros.interlock:main',
        ]
    },
)
