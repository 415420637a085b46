from setuptools import find_packages, setup

setup(
    name='rssi_centre',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    package_data={'rssi_centre': ['static/*']},
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_centre']),
        ('share/rssi_centre', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
)
