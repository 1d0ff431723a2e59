import pytest

from leade_ray.errors import InputError
from leade_ray.formats.requirement_keys import recognise
from leade_ray.formats.requirements import canonical_form, load_requirements, read_requirements

ROW = "R1,Straight,Keep lane,36,Car,Ahead,Brakes,18,20,Rain,Night"
EXPECTED = {
    "id": "R1", "name": "R1", "road": "straight", "ego": "follow_lane", "ego_speed_mps": [10, 10],
    "participants": [
        {"type": "car", "position": "front", "behaviours": ["brake"], "speed_mps": [5, 5], "gap_m": [20, 20]}
    ],
    "environment": {"weather": "rain", "time": "night"},
}  # fmt: skip


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        (tmp_path / "table.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "table.csv"

    return write


@pytest.mark.parametrize(
    "header",
    [
        "UID,Type of road,Manoeuvre of ego,Speed of the vehicle under test (km/h),Type of target,Position of target,"
        "Behaviour of target,GVT speed (kph),Initial headway [m],Visibility,Ambient light",
        "Spec ID,ODD,Our car,v_ego [km/h],Threat,Comes from,What happens,v_target [km/h],Distance to obstacle [m],"
        "Atmospheric conditions,Light level",
        "Item,Topology,ADS behaviour,ADS set speed [km/h],POV class,POV lane,POV intent,POV speed [km/h],Range [m],"
        "Road surface,Lighting",
        "用例序号,道路场景,本车行驶状态,本车初速度(km/h),干扰车类型,干扰车初始方位,干扰车运动状态,目标车速(km/h),距离,气象条件,光线",
    ],
)
def test_headings_in_a_teams_own_words(table, header):
    assert canonical_form(load_requirements(table(header, ROW))[0]) == EXPECTED


@pytest.mark.parametrize(
    "heading", ["Ego impact speed", "Relative speed", "Ego target speed", "Headway", "Headway (s)", "Lead", "Lead time"]
)
def test_a_heading_that_may_mean_something_else_stays_unknown(heading):
    assert recognise(heading) is None


def test_weather_that_is_ruled_out_is_not_taken_for_the_weather(table):
    (reading,) = read_requirements(table("Road,Ego,Excluded conditions", "curve,keep lane,snow"))
    assert reading.unread == ("Excluded conditions: snow",)


def test_a_lead_vehicle_is_in_front(table):
    (one,) = load_requirements(table("Road,Ego,Lead vehicle,Lead vehicle action", "curve,keep lane,bus,stops"))
    assert canonical_form(one)["participants"] == [{"type": "bus", "position": "front", "behaviours": ["stop"]}]


@pytest.mark.parametrize(
    "lines",
    [
        ("ID,Shall statement,Parent", "1,The ego follows a straight road and a car ahead brakes,SYS-1"),
        ("ID,Given,When,Then", "1,The ego follows a straight road,a car ahead brakes,no collision"),
    ],
)
def test_sentences_under_other_headings(table, lines):
    (one,) = load_requirements(table(*lines))
    assert canonical_form(one)["participants"] == [{"type": "car", "position": "front", "behaviours": ["brake"]}]


def test_the_egos_column_is_never_guessed(table):
    with pytest.raises(InputError, match=r"line 1: no column gives the ego's task.*'First', 'Second'"):
        read_requirements(table("ID,Road,First,Second", "1,crossroads,turn left,go straight"))


def test_an_abbreviation_ends_no_sentence(table):
    (one,) = load_requirements(table("Road,Ego,Pass criterion", "curve,keep lane,Min. distance 0.5 m"))
    assert one.criteria.min_clearance_m == 0.5
