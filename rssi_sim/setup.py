from setuptools import find_packages, setup

setup(
    name='rssi_sim',
    version='0.3.0',
    packages=find_packages(exclude=['test']),
    package_data={'rssi_sim': ['data/*']},
    data_files=[
        ('share/ament_index/resource_index/packages', ['resource/rssi_sim']),
        ('share/rssi_sim', ['package.xml']),
    ],
    extras_require={'test': ['pytest']},
)
