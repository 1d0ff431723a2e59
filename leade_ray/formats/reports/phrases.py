"""How narratives word headings, lanes and actions. The patterns read marked sentences, in lower case."""

import re

from leade_ray.formats.reports.record import OFF_ROAD

_GO = r"(?:travel\w*|head\w+|driv\w+|drove|going|went|proceed\w*|mov\w+|rid\w+|rode|walk\w*|continu\w+|facing|faced)"
COMPASS = r"(?:north|south)(?:[ -]?(?:east|west))?|east|west"
HEADING = re.compile(
    rf"\b(?:(?:{_GO}|was|stopped|crossing)(?: straight| due)?(?: in an?| to the| towards? the)? (?P<way>{COMPASS})"
    rf"(?:erly|ern|wards?)?\b(?!/| of| side| ?-?bound)|(?P<bound>{COMPASS})[ -]?bound\b|(?P<letter>[nsew])/?b\b"
    rf"|(?:from|(?<=crossing )) ?(?:the )?(?P<origin>{COMPASS})\b(?![ -]?bound)|(?P<on>{COMPASS}) (?=on |along ))"
)
NOT_ITS_HEADING = re.compile(
    r"\b(?:into|onto|to|across|over|for|of|toward|towards|entered|crossed|one|two|three) (?:the |\w+ing )?$|/$"
)
_ORDINALS = "first second third fourth fifth sixth".split()  # noqa: SIM905
LANE = re.compile(
    r"\b(?P<lead>\w+) (?:the )?(?:\w+bound |adjacent |far )?"
    r"(?:(?:#|no\.? ?|number )(?P<hash>\d|one|two|three|four) lane"
    rf"|lane (?:#|no\.? ?|number )?(?P<count>\d|one|two|three|four|five)\b|"
    rf"(?P<nth>\d(?:st|nd|rd|th)|{'|'.join(_ORDINALS)}|"
    r"right|curb|outside|slow|left|inside|fast|middle|center)(?:[ -]?(?:most|hand))? "
    r"(?:\w+bound |travel |through |adjacent )?lane)"
)
LANE_WORDS = dict.fromkeys(("right", "curb", "outside", "slow"), 1) | dict(zip(_ORDINALS, range(1, 7), strict=True))
_TURNING = (
    r"(?:turn(?:ed|ing|s)? (?:to the )?{0}(?! lane)|{0}(?:[ -]hand)?[ -]turn(?:ing)?\b"
    r"(?![ -](?:only|lanes?|signal|arrow|bay|pocket|indicator)))"
)
_SIDEWAYS = (
    r"(?:chang|switch|merg|mov|swerv|veer|drift|cut|encroach|shift|steer|pull|cross|went|came|enter|travel|slid)\w*"
)
_CENTRE = r"(?:(?:cent(?:er|re)|yellow|dividing)[ -]?(?:lane )?lines?|median|double[ -]yellow)"
DEEDS = {  # in the order tried
    "reverse": r"revers(?:ed|ing|es)|in reverse|back(?:ed|ing|s)\b(?! up traffic)(?<!traffic backed)|"
    r"roll\w+ back(?:wards?)?|(?:multi|three|3)[ -]?point turn",
    "parking": r"parallel park\w*|(?:was|while|began) parking|to park\b|(?:in)?to a parking (?:space|spot|stall)",
    "u_turn": r"u[ -]?turn\w*",
    "enter_road": rf"(?:from|out of|exit\w*|leaving|left|(?<=stopped )(?:at|in)) (?:[\w'-]+ ){{0,5}}{OFF_ROAD}|"
    rf"re-?enter\w+ the road\w*|"
    r"(?:enter|pull|merg)\w+ (?:[\w'-]+ ){0,5}from (?:the|a) (?:\w+ )?(?:shoulder|curb|kerb|parked position)",
    "turn_left": _TURNING.format("left") + r"|ma[dk]\w+ a left\b(?! lane)",
    "turn_right": _TURNING.format("right") + r"|ma[dk]\w+ a right\b(?! lane)",
    "turn_to": rf"turn(?:ed|ing|s)? (?:onto |into |to (?:go |head |travel )?)?(?:the )?(?:{COMPASS})",
    "wrong_way": rf"wrong (?:way|direction|side)|against (?:the flow of )?traffic|left of cent(?:er|re)|"
    rf"(?:cross\w*|over|across) (?:[\w-]+ ){{0,5}}{_CENTRE}|in(?:to)? (?:the )?(?:path of )?"
    rf"(?:oncoming|opposing|opposite) (?:traffic )?(?:lane|traffic)",
    "into_lane": rf"(?:into|enter(?:ed|ing)) the (?:{COMPASS})[ -]?bound (?:travel |traffic )?lane",
    "leave_road": r"(?:ran|run\w*|went|drove|veer\w+|drift\w+|slid|swerv\w+|travel\w+|skidd\w+) off\b|"
    r"(?:left|depart\w+|exit\w+|leav\w+) the (?:\w+ (?:side|edge) of the )?(?:road|pavement)|onto the "
    r"(?:\w+ )?(?:shoulder|sidewalk)",
    "change": r"chang\w+ (?:of )?lanes?|lane[ -]change|switch\w+ lanes?|cut\w* (?:in\b|off|§\d+ off)|merg"
    r"(?:ed|ing|e)\b|enter\w+ (?:its|his|her|§\d+'s) lane|"
    rf"{_SIDEWAYS} (?:[\w-]+ ){{0,6}}?(?:into (?:[\w§'#-]+ ){{1,3}}lane(?! of the cross)|into lane|"
    rf"over the \w+ (?:side )?lane line)",
    "skid": r"sp[ui]n(?:ning)?\b|rotat\w+|yaw\w*|fishtail\w*|slid\w* sideways",
    "parked": r"parked|unoccupied|unattended",
    "stop": r"stopped|stationary|stalled|disabled|(?:c[ao]m\w+|slow\w*|brak\w+) to (?:an? )?(?:\w+ )?"
    r"(?:stop|halt|standstill)|"
    r"at a (?:\w+ )?(?:stop\b(?! sign)|standstill)|a?wait(?:ing|ed)|sitting|standing|idling|stops\b",
    "brake": (
        r"slow(?:ed|ing|s)\b|brak(?:ed|ing)|decelerat\w+|(?:appl\w+|slamm\w+ on|hit) (?:the|his|her|its) brakes|"
        r"stopping|yield(?:ed|ing)"
    ),
    "walk_across": r"jaywalk\w*|cross(?:ing|ed)? (?:the )?(?:street|road\w*)",
    "dart": r"crosswalk|(?:dart|ran|stepp|walk|runn)\w* (?:out|into|across|off)",
    "cross": r"(?:go\w*|went|proceed\w*|continu\w+|travel\w*|driv\w+|drove|head\w+) straight|"
    r"(?:through|thru|across|cross\w*|into|enter\w*) (?:the|an?) (?:[\w-]+ ){0,2}"
    r"(?:intersection|junction|roundabout|stop\b)|"
    r"crossing|(?:ran|run|running|disregard\w*|through) (?:the|a) (?:\w+ )?(?:red|stop sign)|fail\w+ to stop "
    r"(?:at|for) (?:the|a) (?:red|stop)",
    "walk_along": r"walk\w*|jogg\w+",
    "start": (
        r"(?:beg[ai]n|start)\w* (?:to )?(?:mov|proceed|accelerat|forward|roll)\w*|"
        r"(?:pull|mov|inch|cre[ep])\w+ (?:out|forward|away|off)|accelerat(?:ed|ing)|proceeded"
    ),
    "follow_lane": (
        rf"(?:{_GO}(?<!facing)(?<!faced)(?<!driver)(?<!driven)(?<!drivers)|negotiat\w+|approach(?:ing|ed)|"
        rf"following)(?! lanes?\b)"
    ),
}
DEED = re.compile("|".join(rf"\b(?P<{name}>{pattern})" for name, pattern in DEEDS.items()))
INTENDED = re.compile(
    r"\b(?:inten[dt]\w*|plann\w+|prepar\w+|wait\w+|want\w+|about|order|signal\w*|stopped|slow\w+)"
    r"(?: \w+){0,6}? (?:to|on)(?: [\w-]+){0,3} $|\b(?:intend\w*|about to) $"
)
DENIED = re.compile(
    r"(?:\b(?:not|never|no|without|unable to|fail\w+ to|nearly|almost|thought|if|whether)|n't)"
    r"(?: (?!and|but|when|see|saw)\w+){0,3} $"
)
OF_OTHERS = re.compile(
    r"\b(?:traffic|vehicles|cars|lanes?|road\w*|street|light|signal)"
    r"(?: (?:ahead|that|which|was|were|had|in front))* $|\b(?:for|with) $"
)
EVASIVE = re.compile(r"\b(?:to avoid|evasive|avoidance|but (?:was unable|could not))")
AFTERMATH = re.compile(
    r"\b(?:(?:final|to) rest|(?:after|following|result of|from) the (?:\w+ )?(?:impact|collision|crash|contact)|"
    r"towed|scene|coded|critical|pushed)\b"
)
RECALLS = re.compile(
    r"\b(?:stated|said|reported|told|advised|according|witness\w*|claim\w+|prior to|before the|when)\b"
)
SIGNAL = re.compile(
    r"\b(red|green)(?= (?:traffic |turn )?(?:light|signal|arrow|for))|(?:light|signal)[\w§ ]{0,16} "
    r"(?:was|turned|changed to) (red|green)"
)
RELATIONS = (  # quarter turns from the other party's heading
    (
        0,
        (
            r"\b(?:behind|in back of|same direction|following §|trailing|from the rear|adjacent (?:\w+ )?lane|"
            r"ahead of §|alongside|to pass|passing §|overt[ao])"
        ),
    ),
    (2, r"\b(?:opposite direction|<oncoming>|oncoming §)|<oncoming>"),
    (1, r"\bfrom (?:the|its|his|her|§\d+'s) right\b(?! (?:lane|shoulder|side|turn|adjacent|front|rear|of))"),
    (3, r"\bfrom (?:the|its|his|her|§\d+'s) left\b(?! (?:lane|shoulder|side|turn|adjacent|front|rear))"),
)
