"""What every test shares."""

import logging
import os

from hypothesis import HealthCheck, settings

# Catch a wrong type in a message as Humble would, here and in the nodes that tests start.
os.environ['ROS_PYTHON_CHECK_FIELDS'] = '1'
for library in ('OMP_NUM_THREADS', 'OPENBLAS_NUM_THREADS'):
    os.environ.setdefault(library, '1')

# Where launch_testing is installed, it stops new loggers from reaching `caplog`.
logging.setLoggerClass(logging.Logger)

settings.register_profile(
    'seeded',
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile('seeded')
