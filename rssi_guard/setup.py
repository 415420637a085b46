from setuptools import find_packages, setup

setup(
    name='rssi_guard',
    version='0.1.0',
    packages=find_packages(exclude=['test']),
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_guard']),
        ('share/rssi_guard', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
    entry_points={'console_scripts': ['rssi-guard = rssi_guard.cli:main']},
)
