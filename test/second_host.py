"""A stock ROS node on another host. It prints what it could hear of, and do to, the vehicle."""

import json

import rclpy
from std_msgs.msg import Bool

from rssi_msgs import msg, srv

rclpy.init()
node = rclpy.create_node('second_host')
heard = []
for kind, topic in [(Bool, 'secure'), (msg.AlarmState, 'alarm'), (msg.RssiScanArray, 'scans')]:
    node.create_subscription(kind, topic, lambda _, topic=topic: heard.append(topic), 10)
node.create_subscription(Bool, 'permitted', lambda m: m.data and heard.append('permitted'), 10)
dose = node.create_publisher(Bool, 'external/dose', 10)
node.create_timer(0.1, lambda: dose.publish(Bool(data=True)))
disarm = node.create_client(srv.Disarm, 'disarm')
while heard.count('permitted') < 20:  # five seconds in which discovery plainly works
    rclpy.spin_once(node)
found = {'heard': sorted(set(heard)), 'disarm': disarm.service_is_ready()}
print(json.dumps(found | {'listeners': dose.get_subscription_count()}))
