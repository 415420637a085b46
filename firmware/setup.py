from setuptools import find_packages, setup

setup(
    name='rssi_firmware',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    package_data={'rssi_firmware': ['src/*.py']},
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_firmware']),
        ('share/rssi_firmware', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
)
