from setuptools import find_packages, setup

setup(
    name='rssi_common',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    package_data={'rssi_common.ros': ['*.xml']},
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_common']),
        ('share/rssi_common', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
)
