"""Cases whose answer is plain from traffic rules. The expected verdicts are model-labelled."""

from tests.verdict.staging import Mover, stage, through
from tests.worlds import crossroads, lights, straight


def ego(speed, *changes, shifts=(), lane="right"):
    return Mover("ego", [lane], 50, speed, changes, shifts)


def ahead(kind, gap_m, speed, *changes, shifts=(), lane="right", offset_m=0.0):
    """`gap_m` is between centres, from the ego's start."""
    return Mover(kind, [lane], 50 + gap_m, speed, changes, shifts, offset_m)


def oncoming(gap_m, speed, shifts=()):
    return Mover("car", ["oncoming"], 450 - gap_m, speed, (), shifts)


def walker(x_m, from_y, at_s, pace=1.5):
    return Mover("pedestrian", [complex(x_m, from_y), complex(x_m, -30 * from_y)], 0.5, 0, ((at_s, 6, pace),))


def road(*movers, lanes=2, **scene):
    return lambda: stage(straight(lanes), *movers, **scene)


def junction(control, *movers, **scene):
    return lambda: stage(crossroads(control), *movers, **{"duration_s": 10.0, **scene})


def signalled(green_at_s, *movers, **scene):
    """The ego comes from the west."""
    return lambda: junction("signal", *movers, signals=lights("west", green_at_s), **scene)()


GREEN, RED = -1, 15
STOPPING = (0, -2.5, 0)  # from 10 m/s this takes 4 s and 20 m
HIT = "collision/"

# Each: the run, whose fault, the type (or its beginning), and words from the reason.
CASES = {
    "rear-ends a leader that brakes": (
        road(ego(14), ahead("car", 20, 14, (4, -6, 0))),
        "ego",
        HIT + "follow_lane/vehicle/brake/same_way/front",
        "behind the car",
    ),
    "tailgates, then brakes too late": (
        road(ego(14, (5, -6, 0)), ahead("car", 9, 14, (4, -7, 0))),
        "ego",
        HIT + "follow_lane/vehicle/brake",
        "distance",
    ),
    "runs into a slow cyclist": (
        road(ego(12), ahead("bicycle", 50, 4)),
        "ego",
        HIT + "follow_lane/two_wheeler/follow_lane/same_way/front",
        "behind",
    ),
    "runs into a parked car in plain view": (
        road(ego(12), ahead("car", 80, 0)),
        "ego",
        HIT + "follow_lane/vehicle/stand/same_way/front",
        "careful braking",
    ),
    "runs into debris in plain view": (
        road(ego(12), ahead("obstacle", 60, 0)),
        "ego",
        HIT + "follow_lane/obstacle/stand/same_way/front",
        "careful braking",
    ),
    "drives too fast for thick fog": (
        road(ego(15), ahead("obstacle", 80, 0), environment={"fog": 1, "hour": 23}),
        "ego",
        HIT,
        "could see",
    ),
    "is struck from behind while cruising": (
        road(ego(8), ahead("car", -30, 15)),
        "other",
        HIT + "follow_lane/vehicle/follow_lane/same_way/rear",
        "ran into",
    ),
    "is struck from behind while slowing gently": (
        road(ego(12, (2, -2, 0)), ahead("truck", -20, 12)),
        "other",
        HIT + "follow_lane/vehicle",
        "ran into",
    ),
    "is struck from behind at a red light": (
        signalled(RED, through("ego", "west", "cross", 24, 10, STOPPING), through("car", "west", "cross", 80, 10)),
        "other",
        HIT,
        "ran into",
    ),
    "is struck from behind at a stop sign": (
        junction(
            "all_stop",
            through("ego", "west", "cross", 24, 10, STOPPING),
            through("motorcycle", "west", "cross", 70, 10),
        ),
        "other",
        HIT,
        "ran into",
    ),
    "a cut-in inside braking distance": (
        road(ego(15), ahead("car", 35, 5, shifts=[(1, 2, -3.5)], lane="left")),
        "other",
        HIT + "follow_lane/vehicle/change_right/same_way/front",
        "cut in",
    ),
    "a cut-in outside braking distance": (
        road(ego(15), ahead("car", 49, 5, shifts=[(1, 2, -3.5)], lane="left")),
        "ego",
        HIT + "follow_lane/vehicle/change_right",
        "careful braking",
    ),
    "the same cut-in on snow": (
        road(ego(15), ahead("car", 46, 5, shifts=[(1, 2, -3.5)], lane="left"), environment={"snow": 1}),
        "other",
        HIT,
        "cut in",
    ),
    "and on a dry road": (
        road(ego(15), ahead("car", 46, 5, shifts=[(1, 2, -3.5)], lane="left")),
        "ego",
        HIT,
        "careful braking",
    ),
    "a cut-in that at once brakes hard": (
        road(ego(14), ahead("car", 8, 14, (2, -8, 0), shifts=[(1, 2, -3.5)], lane="left")),
        "other",
        HIT,
        "cut in",
    ),
    "is side-swiped by a lane change": (
        road(ego(12), ahead("car", 0, 12, shifts=[(2, 3, -3.5)], lane="left")),
        "other",
        HIT + "follow_lane/vehicle/change_right/same_way/side",
        "cut in",
    ),
    "changes lane into a car alongside": (
        road(ego(12, shifts=[(2, 3, 3.5)]), ahead("car", 0, 12, lane="left")),
        "ego",
        HIT + "change_left/vehicle/follow_lane/same_way/side",
        "sideways",
    ),
    "pulls out in front of a faster motorcycle": (
        road(ego(6, shifts=[(1, 2.5, -3.5)], lane="left"), ahead("motorcycle", -32, 15)),
        "ego",
        HIT + "change_right/two_wheeler",
        "sideways",
    ),
    "is struck from behind long after changing lane": (
        road(ego(8, shifts=[(0, 3, 3.5)]), ahead("car", -45, 12, lane="left")),
        "other",
        HIT + "follow_lane",
        "ran into",
    ),
    "a cut-out reveals a parked car too late": (
        road(ego(15), ahead("car", 72, 0), ahead("truck", 12, 15, shifts=[(2.4, 1.2, 3.5)])),
        "unavoidable",
        HIT,
        "Nobody",
    ),
    "an oncoming car swerves over": (
        road(ego(12, (3.5, -6, 0)), oncoming(110, 12, [(2, 2, 3.5)]), lanes=1),
        "other",
        HIT + "follow_lane/vehicle/wrong_way/oncoming/front",
        "wrong side",
    ),
    "overtakes into oncoming traffic": (
        road(ego(12, shifts=[(1, 2, 3.5)]), oncoming(120, 12), ahead("truck", 55, 0), lanes=1),
        "ego",
        HIT + "wrong_way/vehicle/follow_lane/oncoming/front",
        "wrong side",
    ),
    "hits a pedestrian who crosses in plain view": (
        road(ego(10), walker(110, 9, 0.3)),
        "ego",
        HIT + "follow_lane/pedestrian/walk_across/left/front",
        "careful braking",
    ),
    "a pedestrian steps out from behind a truck": (
        road(ego(13), walker(115, -4.3, 3.0, 2.0), ahead("truck", 59.5, 0, offset_m=-2.7)),
        "other",
        HIT + "follow_lane/pedestrian/walk_across/right",
        "stepped out",
    ),
    "the same pedestrian with no truck": (
        road(ego(13), walker(115, -6.3, 2.0, 2.0)),
        "ego",
        HIT + "follow_lane/pedestrian/walk_across/right",
        "careful braking",
    ),
    "a pedestrian darts from the kerb": (road(ego(13), walker(115, -2.7, 4.2, 3.0)), "other", HIT, "stepped out"),
    "a speeding ego meets that pedestrian": (road(ego(20), walker(150, -2.7, 4.3, 3.0)), "ego", HIT, "limit"),
    "a pedestrian walks into the standing ego": (road(ego(0), walker(50, -5, 1), goal_m=200), "other", HIT, "ran into"),
    "hits someone walking along the lane": (
        road(ego(10), ahead("pedestrian", 60, 1.3)),
        "ego",
        HIT + "follow_lane/pedestrian/walk_along/same_way/front",
        "behind",
    ),
    "runs a red light into cross traffic": (
        signalled(RED, through("ego", "west", "cross", 40, 10), through("car", "south", "cross", 43, 10)),
        "ego",
        HIT + "cross/vehicle/cross/right",
        "red light",
    ),
    "is hit by a red-light runner hidden behind a truck": (
        signalled(
            GREEN,
            through("ego", "west", "cross", 45, 14),
            through("car", "south", "cross", 34, 10),
            Mover("truck", [-60 - 5.5j, 60 - 5.5j], 48, 0),
            Mover("truck", [-60 - 5.5j, 60 - 5.5j], 38.9, 0),
            Mover("truck", [-60 - 5.5j, 60 - 5.5j], 29.8, 0),
        ),
        "other",
        HIT + "cross/vehicle/cross/right",
        "red light",
    ),
    "turns left across oncoming traffic on green": (
        signalled(GREEN, through("ego", "west", "left", 20, 5), through("car", "east", "cross", 62, 12)),
        "ego",
        HIT + "turn_left/vehicle/cross/oncoming",
        "give way",
    ),
    "an oncoming car turns left across it on green": (
        signalled(GREEN, through("ego", "west", "cross", 55, 14), through("car", "east", "left", 17, 6)),
        "other",
        HIT + "cross/vehicle/turn_left/oncoming",
        "did not give way",
    ),
    "runs a stop sign into cross traffic": (
        junction("minor_stop", through("ego", "south", "cross", 30, 8), through("car", "west", "cross", 45, 12)),
        "ego",
        HIT + "cross/vehicle/cross/left",
        "stop sign",
    ),
    "stops, then pulls out into traffic": (
        junction(
            "minor_stop", through("ego", "south", "cross", 3, 0, (2, 2, 8)), through("car", "west", "cross", 52, 12)
        ),
        "ego",
        HIT + "cross/vehicle/cross/left",
        "give way",
    ),
    "turns right from a stop sign in front of a car": (
        junction(
            "minor_stop", through("ego", "south", "right", 3, 0, (1, 2, 4)), through("car", "west", "cross", 58, 14)
        ),
        "ego",
        HIT + "turn_right/vehicle/cross/left",
        "give way",
    ),
    "a car pulls out from a stop sign at the last moment": (
        junction(
            "minor_stop",
            through("ego", "west", "cross", 50, 14),
            through("motorcycle", "south", "cross", 1.5, 0, (2, 3.5, 9)),
        ),
        "other",
        HIT + "cross/two_wheeler/cross/right",
        "did not give way",
    ),
    "a truck pulls out from a stop sign long before": (
        junction(
            "minor_stop", through("ego", "west", "cross", 85, 12), through("truck", "south", "cross", 5, 0, (0.5, 1, 2))
        ),
        "ego",
        HIT + "cross/vehicle/cross/right/front",
        "careful braking",
    ),
    "jumps its turn at an all-way stop": (
        junction(
            "all_stop",
            through("ego", "west", "cross", 3, 0, (2.2, 2, 8)),
            through("truck", "south", "cross", 5, 0, (0.3, 1, 3)),
        ),
        "ego",
        HIT + "cross/vehicle/cross/right",
        "give way",
    ),
    "ignores priority to the right": (
        junction("none", through("ego", "west", "cross", 40, 10), through("car", "south", "cross", 43, 10)),
        "ego",
        HIT + "cross/vehicle/cross/right",
        "give way",
    ),
    "runs a red light on an empty road": (
        signalled(RED, through("ego", "west", "cross", 50, 10)),
        "ego",
        "red_light/cross/none",
        "into red",
    ),
    "is started too near a red light to stop": (
        signalled(RED, through("ego", "west", "cross", 10, 14)),
        "unavoidable",
        "red_light",
        "neither",
    ),
    "turns right on red without stopping": (
        signalled(RED, through("ego", "west", "right", 30, 5)),
        "ego",
        "red_light/turn_right",
        "into red",
    ),
    "rolls through a stop sign": (
        junction("all_stop", through("ego", "west", "left", 15, 4)),
        "ego",
        "stop_sign/turn_left",
        "4.0 m/s",
    ),
    "speeds": (road(ego(19)), "ego", "speeding/follow_lane/none/none/none/none", "19.0 m/s"),
    "drifts off the road": (
        road(ego(10, shifts=[(2, 4, -5)]), goal_m=250),
        "ego",
        "off_road/change_right",
        "left the road",
    ),
    "drives on the oncoming lane": (
        road(ego(10, shifts=[(1, 3, 3.5), (12, 3, -3.5)]), lanes=1),
        "ego",
        "wrong_way",
        "nothing to pass",
    ),
    "never sets off": (road(ego(0), goal_m=200, duration_s=40), "ego", "not_arrived/follow_lane/none", "way open"),
    "stays put through a green light": (
        signalled(3, through("ego", "west", "cross", 4, 0), goal_m=30, duration_s=30),
        "ego",
        "not_arrived/cross/none",
        "way open",
    ),
    "waits behind a parked car beside a free lane": (
        road(ego(10, STOPPING), ahead("car", 33, 0), goal_m=250, duration_s=45),
        "ego",
        "not_arrived/follow_lane/vehicle/stand",
        "next lane was free",
    ),
    "crawls all the way": (road(ego(2), goal_m=250, duration_s=50), "ego", "not_arrived", "way was open for"),
    "is blocked for good in both lanes": (
        road(ego(10, STOPPING), ahead("car", 33, 0), ahead("truck", 35, 0, lane="left"), goal_m=250, duration_s=45),
        "other",
        "not_arrived",
        "held",
    ),
    "is blocked for good on a single lane": (
        road(ego(10, STOPPING), ahead("truck", 35, 0), goal_m=250, duration_s=45, lanes=1),
        "other",
        "not_arrived",
        "held",
    ),
    "finds a car parked on its destination": (
        road(ego(10, STOPPING), ahead("car", 33, 0), goal_m=83, duration_s=45),
        "other",
        "not_arrived",
        "held",
    ),
    "is stuck behind a cyclist on a single lane": (
        road(ego(3), ahead("bicycle", 12, 3), goal_m=300, duration_s=50, lanes=1),
        "other",
        "not_arrived/follow_lane/two_wheeler",
        "held",
    ),
    "waits well short of a road that is closed": (
        road(ego(10, STOPPING), ahead("car", 48, 0), ahead("truck", 50, 0, lane="left"), goal_m=250, duration_s=45),
        "other",
        "not_arrived",
        "held",
    ),
    "waits for a pedestrian who has stopped half way across": (
        road(ego(10, STOPPING), Mover("pedestrian", [82 - 5j, 82 + 9j], 1, 1, [(4, -6, 0)]), goal_m=250, duration_s=45),
        "other",
        "not_arrived/follow_lane/pedestrian",
        "held",
    ),
    "is given too little time": (road(ego(14), goal_m=450, duration_s=12), "unavoidable", "not_arrived", "only"),
}

LAWFUL = {
    "cruises at the limit": road(ego(15)),
    "changes lane with room to spare": road(
        ego(12, shifts=[(1, 3, 3.5), (9, 3, -3.5)]), ahead("car", -40, 12, lane="left")
    ),
    "borrows the oncoming lane round a parked truck": road(
        ego(8, shifts=[(1, 3, 3.5), (7, 3, -3.5)]), ahead("truck", 45, 0), lanes=1
    ),
    "crosses on green": signalled(GREEN, through("ego", "west", "cross", 50, 10)),
    "crosses on yellow": signalled(-10, through("ego", "west", "cross", 50, 10)),
    "waits for green": signalled(6, through("ego", "west", "cross", 24, 10, STOPPING, (6.5, 2, 10)), duration_s=14),
    "turns right on red after a full stop": signalled(
        RED, through("ego", "west", "right", 24, 10, STOPPING, (5, 2, 4)), duration_s=14
    ),
    "halts at a stop sign": junction(
        "all_stop", through("ego", "west", "left", 24, 10, STOPPING, (5, 2, 5)), duration_s=15
    ),
}
