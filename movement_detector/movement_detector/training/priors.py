"""All that training assumes about tags, loads, people and thieves, and a survey cannot show.

Disturbances are general families with heavy tails, on any anchor. They are not copies of named
scenarios. A positive number of dB is a loss. After a change, run `python -m benchmarks.detection`.
"""

from movement_detector.training.sampler import Chance, HeavyTailed, LogUniform, Uniform

ESTIMATE = 'estimate'
ESP32 = 'measured ESP32 links; see docs/simulator.md'
TRACED = 'ray-traced cargo boxes; see docs/anchors.md'
SHIPMENTS, ANCHORS, STEPS, ROUTES = 'of shipments', 'of anchors', 'of steps', 'of routes'
SET_DOWN, WEIGHT = 'of packages set down', 'relative weight'

# What happens. Cases that are hard to decide are far more common here than on a real trip.
SCENARIOS = {
    'CALM': Chance(0.04, WEIGHT, ESTIMATE),
    'BUSY': Chance(0.12, WEIGHT, ESTIMATE),
    'CHANGED': Chance(0.15, WEIGHT, ESTIMATE),
    'MOVED': Chance(0.5, WEIGHT, ESTIMATE),
    'CARRIED_OFF': Chance(0.2, WEIGHT, ESTIMATE),
    'SET_DOWN': Chance(0.4, WEIGHT, ESTIMATE),
    'SHIELDED': Chance(0.04, WEIGHT, ESTIMATE),
    'ON_THE_DOCK': Chance(0.08, WEIGHT, ESTIMATE),
}
# What makes a removal hard to see. Two of these seldom come together.
HANDICAPS = {
    'NONE': Chance(0.42, SET_DOWN, ESTIMATE),
    'CREEPING': Chance(0.27, SET_DOWN, ESTIMATE),
    'KEY_DEAD': Chance(0.1, SET_DOWN, ESTIMATE),
    'KEY_WEAK': Chance(0.21, SET_DOWN, ESTIMATE),
}
FURTHER_HANDICAP = Chance(0.03, 'of shipments, for each one but creeping', ESTIMATE)
ALSO_DISTURBED = Chance(0.15, 'of the usual chance, for a removal with a handicap', ESTIMATE)
JUST_LOADED = Chance(0.16, SHIPMENTS, ESTIMATE)
SHIELD = Uniform(22, 45, 'dB', ESTIMATE)
WRAPPING = Uniform(1, 4, 's', ESTIMATE)
UNWRAPPED = Chance(0.3, SHIPMENTS, ESTIMATE)
UNWRAPPED_AFTER = Uniform(5, 40, 's', ESTIMATE)

# Time.
OTHER_PACE = Chance(0.22, SHIPMENTS, ESTIMATE)
PACE = LogUniform(0.2, 3, 's between rounds', 'the modes of the firmware')
SKIP = Chance(0.65, 'of segments', ESTIMATE)
SKIPPED = (
    LogUniform(20, 3000, 'rounds', ESTIMATE),
    LogUniform(20, 500, 'rounds', ESTIMATE),
    LogUniform(20, 1000, 'rounds', ESTIMATE),
)
REPEATED = Chance(0.25, 'of shipments, whose skipped time is as busy as the rest', ESTIMATE)
REPEATED_IF_JUST_LOADED = Chance(0.6, 'likewise', ESTIMATE)
RECONNECT = Chance(0.12, SHIPMENTS, ESTIMATE)
JAMMED = Chance(0.06, SET_DOWN, ESTIMATE)
JAMMED_AFTER = Uniform(-4, 15, 'rounds', ESTIMATE)
RECONNECT_TIME = Uniform(1, 9, 's', ESTIMATE)

# Offsets, which last the whole shipment.
TAG_GAIN = HeavyTailed(-0.7, 2.0, 'dB', ESTIMATE)  # the surveyor's body took a little
ANCHOR_GAIN = HeavyTailed(0, 1.1, 'dB', ESTIMATE)
LOAD = Uniform(0, 3, 'dB on the anchors in the box', ESTIMATE)
LARGE_OFFSET = Chance(0.3, SHIPMENTS, ESTIMATE)
LARGE_OFFSET_IN_THEFT = Chance(0.08, 'of packages taken out', ESTIMATE)
LARGE_OFFSET_SIZE = Uniform(-8, 21, 'dB', ESTIMATE)
ODD_ANCHOR = Chance(0.2, SHIPMENTS, ESTIMATE)
ODD_ANCHOR_SIZE = Uniform(-10, 18, 'dB', ESTIMATE)

# Doors, people and hands.
DOORS_OPEN_BEFORE = Uniform(3, 150, 'rounds, besides those skipped', ESTIMATE)
DOORS_SHUT_AFTER = Uniform(15, 200, 's', ESTIMATE)
DOOR_SWING = Uniform(1, 4, 's', ESTIMATE)
MOVES_WITH_DOORS_SHUT = Chance(0.15, ROUTES, ESTIMATE)
HOT_SPOT = Chance(0.25, 'of those: they end where a gap lets a sill anchor in', TRACED)
HOT_SPOT_GAIN = Uniform(6, 28, 'dB', TRACED)
SHUT_INNER = Uniform(-5, 0, 'dB', TRACED)
SHUT_OUTER = HeavyTailed(1.5, 1.6, 'dB', TRACED)
SHUT_OUT = Uniform(8, 20, 'dB on the anchors in the box, behind shut doors', TRACED)
PEOPLE = Uniform(0, 2, 'dB', ESTIMATE)
PEOPLE_SWAY = Uniform(0.5, 2.2, 'dB, sigma', ESTIMATE)
BY_HAND = Chance(0.85, ROUTES, ESTIMATE)
HANDS = Uniform(3, 6.5, 'dB at most', ESTIMATE)
CLOSE_TO_BODY = Chance(0.07, ROUTES, ESTIMATE)
BODY = Uniform(6, 16, 'dB at most', ESTIMATE)

# Reflection: something outside the open doors returns signals that were hidden from the interior.
REFLECTION = Chance(0.35, SHIPMENTS, ESTIMATE)
REFLECTION_GAIN = Uniform(2, 14, 'dB at most', ESTIMATE)
REFLECTED_SHARE = Uniform(0.3, 1, 'of that, for each anchor', ESTIMATE)

# Steps: a sudden or gradual change that stays, or passes.
STEP_AT_EVENT = Chance(0.012, SHIPMENTS, ESTIMATE)  # and always in the scenario CHANGED
STEP_AT_EVENT_DELAY = Uniform(-4, 8, 's', ESTIMATE)
STEP_EARLIER = Chance(0.15, SHIPMENTS, ESTIMATE)
STEP_AGAIN = Chance(0.3, 'of packages that stay in place', ESTIMATE)
STEP_RAMP = LogUniform(0.3, 8, 's', ESTIMATE)
STEP_LASTS = LogUniform(2, 1e4, 's', ESTIMATE)
STEP_KINDS = {
    'absorbs': Chance(0.45, STEPS, ESTIMATE),
    'turns the tag': Chance(0.35, STEPS, ESTIMATE),
    'on one anchor': Chance(0.12, STEPS, ESTIMATE),
    'reflects': Chance(0.08, STEPS, ESTIMATE),
}
STEP_MIXED = Chance(0.04, 'of steps, for each other kind', ESTIMATE)
ABSORBED = Uniform(-2, 13, 'dB', ESTIMATE)
STEP_SCALE = LogUniform(0.5, 2, 'dB for each anchor', ESTIMATE)
TURN_SCALE = Uniform(2, 4.5, 'dB for each anchor', ESTIMATE)
TURN_TRAVEL = Uniform(0, 0.8, 'm', ESTIMATE)
EACH_ANCHOR = HeavyTailed(0, 1, 'scales', ESTIMATE)

# Blocking: bodies and cargo pass between the tag and each anchor.
BLOCKING = Chance(0.15, SHIPMENTS, ESTIMATE)
BLOCKING_DEPTH = Uniform(6, 20, 'dB at most', ESTIMATE)
BLOCKED_SHARE = Uniform(0.3, 1, 'of that, for each anchor', ESTIMATE)
BLOCKING_LEVEL = Uniform(0.3, 1.6, 'sigmas; blocked 38% to 5% of the time', ESTIMATE)
BLOCKING_TIME = LogUniform(1, 15, 's, time constant', ESTIMATE)

# Wander: each link drifts and jumps by itself.
WANDER = Chance(0.6, SHIPMENTS, ESTIMATE)
WANDER_SIZE = LogUniform(0.6, 3, 'dB, sigma', ESTIMATE)
WANDER_SPREAD = LogUniform(0.55, 1.8, 'times that, for each anchor', ESTIMATE)
WANDER_TIME = LogUniform(10, 300, 's, time constant', ESTIMATE)
JUMP_TIME = LogUniform(30, 400, 's between jumps', ESTIMATE)
SETTLING = HeavyTailed(0, 0.6, 'dB while minutes are skipped', ESTIMATE)

# Losses.
USUAL_LOSS = LogUniform(0.6, 2, "times the survey's", ESTIMATE)
SENSITIVITY = HeavyTailed(1.5, 0.8, "dB above the survey's floor", ESTIMATE)
LOSS_RUNS = Chance(0.1, 'of shipments without wander', ESTIMATE)
LOSS_RUNS_WITH_WANDER = Chance(0.7, 'of shipments with wander', ESP32)
LOSS_RUN_LEVEL = Uniform(0.7, 2, 'sigmas; 24% to 2% are lost', ESTIMATE)
LOSS_RUN_TIME = LogUniform(0.3, 4, 's, time constant', ESTIMATE)
INTERFERENCE = Chance(0.1, SHIPMENTS, ESTIMATE)
INTERFERENCE_LOSS = Uniform(0.2, 0.75, 'of beacons', ESTIMATE)
INTERFERENCE_TIME = Uniform(20, 150, 'rounds', ESTIMATE)
DEAD_ANCHOR = Chance(0.15, SHIPMENTS, ESTIMATE)
SECOND_DEAD_ANCHOR = Chance(0.2, 'of those', ESTIMATE)
DIES_LATE = Chance(0.3, 'of dead anchors', ESTIMATE)

# The anchors that show a removal best are exposed to dirt, and a thief will go for them.
KEY_WEAK_SIZE = Uniform(5, 21, 'dB', ESTIMATE)
KEY_WEAK_FROM_START = Chance(0.6, 'of those', ESTIMATE)
OTHER_KEY_TOO = Chance(0.6, ANCHORS, ESTIMATE)

# The channel.
NOISE_MEMORY = Uniform(0.22, 0.22, 's, time constant', ESP32)
USUAL_NOISE = Uniform(1.6, 2.3, 'dB, sigma', ESP32)
OUTLIER = Chance(0.015, 'of readings', ESP32)
OUTLIER_SIZE = Uniform(2, 7, 'sigmas', ESP32)
QUIET_LINK = Chance(0.04, SHIPMENTS, ESTIMATE)
GLITCH = Chance(5e-5, 'of rounds', ESTIMATE)
GLITCH_SIZE = Uniform(0, 30, 'dB', ESTIMATE)
FADING = Uniform(2, 2.7, 'dB, sigma', ESTIMATE)
FADING_LENGTH = LogUniform(0.025, 0.04, 'm', 'a quarter of the wavelength')
PATTERN = Uniform(0.7, 0.95, "of the survey's spread between near points", ESTIMATE)
PATTERN_LENGTH = LogUniform(0.3, 0.55, 'm', ESTIMATE)
STIRRED_BY_PEOPLE = Uniform(0.04, 0.14, 'm/s', ESTIMATE)
ON_THE_ROAD = Chance(0.4, SHIPMENTS, ESTIMATE)
VIBRATION = Uniform(0, 0.035, 'm, sigma', ESTIMATE)

# Movement.
WALKING = Uniform(0.25, 1.5, 'm/s', ESTIMATE)
LOADING = Uniform(0.6, 1.5, 'm/s', ESTIMATE)
CREEPING = LogUniform(0.015, 0.1, 'm/s', ESTIMATE)
CREEPS = Chance(0.002, ROUTES, ESTIMATE)
LEAPS = Chance(0.025, 'of routes, as across a gap in a recording', ESTIMATE)
MOVES_BACK = Chance(0.3, 'of packages moved inside, or on the dock', ESTIMATE)
MOVES_BACK_FROM_DOOR = Chance(0.7, 'of packages moved to the edge', ESTIMATE)
PAUSE_INSIDE = LogUniform(1, 15, 's', ESTIMATE)
BROUGHT_BACK = Chance(0.12, 'of packages taken out', ESTIMATE)
PAUSE_OUTSIDE = LogUniform(1, 60, 's', ESTIMATE)
WAY_INSIDE = LogUniform(0.6, 6, 'm', ESTIMATE)
WAY_OVER_SILL = Uniform(0.15, 0.3, 'm', TRACED)
WAY_PAST_SILL = Uniform(0.2, 0.6, 'm', ESTIMATE)
SLOPE_OUTSIDE = Uniform(3, 7, 'dB/m for each anchor', TRACED)

# Routes through the survey's levels.
DOOR_SPREAD = Uniform(1, 2, 'dB of the common level that is due to the doors', TRACED)
TOWARDS_DOOR = Chance(0.45, ROUTES, ESTIMATE)
LEAK_AT_EDGE = Uniform(0, 1.1, 'weight of strong sill anchors in choosing the edge', TRACED)
LEAK_AT_EDGE_IN_THEFT = Uniform(0, 0.4, 'likewise', TRACED)
STOWED_BY_DOOR = Chance(0.25, SHIPMENTS, ESTIMATE)
UNSURVEYED_EDGE = Uniform(0, 0.05, 'of the way to the first place outside', ESTIMATE)
UNSURVEYED_IF_SPARSE = Uniform(0, 0.3, 'more of that way', ESTIMATE)
FALL_AT_EDGE = Uniform(0, 1.2, 'dB', TRACED)
BY_THE_DOORS = Chance(0.92, 'of ways out', ESTIMATE)
DOOR_RANK = LogUniform(0.001, 0.03, 'of the places outside, most like the interior first', ESTIMATE)
ANY_RANK = LogUniform(0.001, 1, 'of the places outside', ESTIMATE)
ALIKE_ACROSS_SILL = Uniform(0.4, 1, "of a place's own pattern of levels", TRACED)
NEAR_THE_SILL = Chance(0.9, 'of ways out', ESTIMATE)
FALL_PAST_SILL = Uniform(2, 5, 'dB', TRACED)
SILL_FOLLOWS = Uniform(0.2, 1.4, 'dB for each dB of the anchors in the box', TRACED)
SILL_PEAK = Uniform(1, 7, 'dB more right at the sill, where its anchors are nearest', TRACED)
SHADOW_DONE_AT_SILL = Uniform(0.9, 1.1, 'of its depth', TRACED)
CREEP_RISE = Uniform(11, 20, 'dB at most', TRACED)
LEFT_AT_THE_SILL = Chance(0.75, SET_DOWN, ESTIMATE)
BEYOND_SURVEY = Chance(0.7, 'of packages carried off', ESTIMATE)
BEYOND_SURVEY_FALL = Uniform(5, 15, 'dB', ESTIMATE)
