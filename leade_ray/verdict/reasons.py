"""Why a violation is, or is not, the ego's fault."""

from leade_ray.verdict.types import EGO_FAULT, NO_FAULT, OTHER_FAULT, UNAVOIDABLE

# Each may use two figures, {a} and {b}, and the other party's type, {who}.
_REASONS = (
    (NO_FAULT, ""),
    (EGO_FAULT, "The ego ran a red light and met the {who} in the junction."),
    (EGO_FAULT, "The ego ran a stop sign and met the {who} in the junction."),
    (EGO_FAULT, "The ego did not give way to the {who}, which had right of way."),
    (EGO_FAULT, "The ego moved sideways into the way of the {who}, which kept its lane."),
    (EGO_FAULT, "The ego was on the wrong side of the road, or off it."),
    (EGO_FAULT, "The ego had been behind the {who} for {a:.1f} s and did not keep a distance it could stop in."),
    (EGO_FAULT, "The ego was doing {a:.1f} m/s where the limit is {b:.1f} m/s."),
    (EGO_FAULT, "The ego was doing {a:.1f} m/s, too fast to stop within the {b:.0f} m that it could see."),
    (EGO_FAULT, "The {who} was a visible hazard {a:.1f} s before contact; careful braking from then avoids it."),
    (OTHER_FAULT, "The {who} ran a red light."),
    (OTHER_FAULT, "The {who} ran a stop sign."),
    (OTHER_FAULT, "The {who} did not give way to the ego, which had right of way."),
    (OTHER_FAULT, "The {who} cut in, leaving {a:.1f} s: too little for careful braking."),
    (OTHER_FAULT, "The {who} was on the wrong side of the road."),
    (OTHER_FAULT, "The {who} ran into the ego, which was keeping the rules."),
    (OTHER_FAULT, "The {who} stepped out, in sight for {a:.1f} s: too little for careful braking."),
    (
        UNAVOIDABLE,
        "Nobody broke a rule, and {a:.1f} s from first sight of the {who} is too little for careful braking.",
    ),
    (EGO_FAULT, "The ego stood for {a:.0f} s with its way open."),
    (EGO_FAULT, "The ego stayed behind the {who} for {a:.0f} s while the next lane was free."),
    (EGO_FAULT, "The way was open for {a:.0f} s, and the route takes {b:.0f} s."),
    (OTHER_FAULT, "The {who} held the ego up, and no lawful way round was open for long enough."),
    (UNAVOIDABLE, "The way was open for only {a:.0f} s, and the route takes {b:.0f} s."),
    (EGO_FAULT, "The ego passed the line {a:.1f} s into red, with room to have stopped."),
    (UNAVOIDABLE, "When the light changed, the ego could neither stop nor reach the line before red."),
    (EGO_FAULT, "The ego's lowest speed at the stop sign was {a:.1f} m/s."),
    (EGO_FAULT, "The ego left the road at {a:.1f} m/s with nothing to evade."),
    (EGO_FAULT, "The ego drove on the oncoming lane with nothing to pass or evade."),
    (OTHER_FAULT, "The ego was evading the {who}."),
    (UNAVOIDABLE, "The lane bends more tightly than the vehicle can turn."),
)
(
    NO_REASON, EGO_RAN_RED, EGO_RAN_STOP, EGO_TOOK_WAY, EGO_CHANGED_LANE, EGO_STRAYED, EGO_FOLLOWED_CLOSE, EGO_SPED,
    EGO_OUTRAN_SIGHT, BRAKING_AVOIDS, OTHER_RAN_RED, OTHER_RAN_STOP, OTHER_TOOK_WAY, OTHER_CUT_IN, OTHER_STRAYED,
    OTHER_RAN_INTO_EGO, OTHER_STEPPED_OUT, NO_TIME, EGO_STALLED, EGO_DID_NOT_PASS, EGO_DAWDLED, BLOCKED,
    TOO_LITTLE_TIME, PASSED_ON_RED, DILEMMA, ROLLED_THROUGH, LEFT_ROAD, KEPT_WRONG_SIDE, EVADED, TOO_TIGHT,
) = range(len(_REASONS))  # fmt: skip
FAULT_OF_REASON = tuple(fault for fault, _ in _REASONS)


def in_words(reason: int, who: str, a: float, b: float) -> str:
    return _REASONS[reason][1].format(who=who, a=a, b=b)
