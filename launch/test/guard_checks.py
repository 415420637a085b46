"""What must hold however the nodes were started: by `launch`, or as plain processes."""

from rssi_common.causes import Cause, Level
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import load_vehicle
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.world import World

NAMESPACE = 'truck7'


class Trip:
    """Three packages. The first is stolen, and the second falls silent."""

    def __init__(self, folder):
        self.world = World('A', tags=3, seed=4)
        self.vehicle = write_truck(folder, self.world)

    def check(self, domain):
        truck = LiveTruck(self.world, load_vehicle(self.vehicle))
        with Client(NAMESPACE, domain) as client, truck:
            alarm, secure = client.listen(topics.ALARM), client.listen(topics.SECURE)
            secure.wait_for(lambda message: message.data)

            truck.play('steal', 'package1')
            state = alarm.wait_for(lambda state: state.level.value == Level.ALARM)
            assert state.packages[0].cause.name == Cause.OUTSIDE
            assert not state.secure

            with truck.paused() as world:
                world.place(1, [-200, 0, 1])  # far out of range, between two rounds
            state = alarm.wait_for(lambda state: state.packages[1].level.value == Level.ALARM)
            assert state.packages[1].cause.name == Cause.SILENT
            assert state.packages[2].level.value < Level.ALARM
            assert client.listen(topics.ALARM_ACTIVE).wait_for().data
