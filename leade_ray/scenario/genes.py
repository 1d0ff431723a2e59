"""The genome: one row of numbers in [0, 1] for a scenario.

The scene's genes come first, then a chromosome for each participant that the requirement names, then one for each
extra participant allowed. Extras in use come first, so chromosome `i` is always actor `i + 1`.
"""

SCENE_GENES = 8
(
    SITE,  # which of the sites that fit; neighbouring values are unrelated
    APPROACH,  # how far the ego starts from the junction, or into a plain road
    EGO_SPEED,
    DEPARTURE,  # how far on its destination lies
    WEATHER,  # clear, rain, fog or snow, unless the requirement says
    SEVERITY,
    HOUR,
    SIGNAL_TIMING,  # when the ego's light turns green
) = range(SCENE_GENES)

ACTOR_GENES = 12
(
    PRESENCE,  # extras only: in use above PRESENT_ABOVE
    ROLE,  # extras only: a position and behaviours from the catalogue
    CLASS,  # extras only: car, truck, bus, motorcycle or bicycle
    CHOICE,  # which lane, passage or side, where several fit
    GAP,  # how far from the ego, along its road
    TIMING,  # when it reaches the ego's way: early at 0, late at 1
    SPEED,
    START,  # when its first action begins
    INTENSITY,  # how hard it brakes, how sharply it changes lane
    DURATION,  # how long it stays slow, or on the wrong side
    SIZE,
    BOLDNESS,  # how small a gap it accepts; for what stands, how far into the road
) = range(ACTOR_GENES)

PRESENT_ABOVE = 0.7
CATEGORICAL_SCENE_GENES = (SITE, WEATHER)
CATEGORICAL_ACTOR_GENES = (PRESENCE, ROLE, CLASS, CHOICE)
