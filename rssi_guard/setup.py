from setuptools import find_packages, setup

setup(
    name='rssi_guard',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    package_data={'rssi_guard.demo': ['static/*']},
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_guard']),
        ('share/rssi_guard', ['package.xml']),
        ('bin', ['scripts/rssi-guard']),  # on the path, unlike the executables of ROS packages
    ],
    extras_require={'test': ['pytest']},
    entry_points={'console_scripts': ['rssi-guard = rssi_guard.cli:main']},
)
