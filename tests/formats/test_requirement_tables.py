import openpyxl
import pytest

from leade_ray.errors import InputError
from leade_ray.formats.requirements import canonical_form, load_requirements, read_requirements

EXPECTED = [
    {
        "id": "1",
        "name": "1",
        "road": "intersection",
        "ego": "turn_left",
        "participants": [
            {"type": "truck", "position": "opposite", "behaviours": ["cross"]},
            {"type": "pedestrian", "position": "left_arm", "behaviours": ["walk_across"]},
        ],
    },
    {
        "id": "2",
        "name": "2",
        "road": "straight",
        "ego": "follow_lane",
        "participants": [{"type": "car", "position": "left_front", "behaviours": ["cut_in", "brake"]}],
    },
]
TABLES = {
    "repeated id": """id,road,ego,type,position,behaviours
1,intersection,turn_left,truck,opposite,cross
1,intersection,turn_left,pedestrian,left_arm,walk_across
2,straight,follow_lane,car,left_front,"cut_in, brake"
""",
    "titles, blanks and bookkeeping": """Test plan;;;
;;;

No.;Req ID;Type;Road type;Ego manoeuvre;Actor type;Actor position;Actor action;Status;Budget code
Junctions
7;1;Functional;Crossroads;Turns left;Lorry;Oncoming;Straight;Draft;K-12
8;;;;;Child;Left;Crosses;;

9;2;Functional;Straight road;Keep lane;Sedan;Front-left;Cut in -> brake;Draft;K-12
Total;2
""",
    "numbered columns": """ID\tRoad\tEgo\tNPC1 type\tNPC1 position\tNPC1 behaviour\tNPC2 type\tNPC2 pos\tNPC2 action
1\tjunction\tleft turn\ttruck\topposite\tcross\tperson\tleft arm\twalk across
2\tstraight\tgo straight\tcar\tleft front\tcuts in then brakes\t-\t-\tN/A
""",
    "two header rows": """ID,Road,Ego,Participant 1,,,Participant 2,,
,,,Type,Position,Behaviour,Type,Position,Behaviour
1,intersection,turn left,truck,opposite,cross,pedestrian,left arm,cross
2,straight,follow lane,car,left front,cut in; brake
""",
    "participants in words": """ID,Road,Ego,Participants
1,intersection,turn left,truck opposite cross; pedestrian left_arm walk_across
2,straight,follow lane,a car cuts in from the left and brakes
""",
    "chinese": """用例编号,道路类型,主车行为,目标物类型,目标物位置,目标物行为,备注
1,十字路口,左转,卡车,对向,直行,待评审
1,,,行人,左侧,横穿,
2,直道,车道保持,轿车,左前方,切入、制动,
""",
}


def forms(path):
    return [canonical_form(requirement) for requirement in load_requirements([path])]


def table(tmp_path, source, encoding="utf-8"):
    (tmp_path / "a.csv").write_text(source, encoding=encoding)
    return tmp_path / "a.csv"


@pytest.mark.parametrize("layout", TABLES)
def test_layouts_give_the_same_requirements(tmp_path, layout):
    for encoding in ("utf-8-sig", "utf-16", "gbk"):
        assert forms(table(tmp_path, TABLES[layout], encoding)) == EXPECTED


def test_a_workbook_with_merged_cells_and_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Revision history"])
    header = ["ID", "Road", "Ego", "Type", "Position", "Behaviour"]
    first, second, hidden = (book.create_sheet(name) for name in ("Junctions", "Roads", "Old"))
    for row in (["Plan"], header, [1, "Intersection", "Turn left", "Truck", "Opposite", "Cross"]):
        first.append(row)
    first.append([None, None, None, "Pedestrian", "Left arm", "Walk across"])
    for cells in ("A1:F1", "A3:A4", "B3:B4", "C3:C4"):
        first.merge_cells(cells)
    for sheet in (second, hidden):
        sheet.append(header)
        sheet.append([2, "Straight", "Follow lane", "Car", "Left front", "Cut in\nBrake"])
    hidden.sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert forms(tmp_path / "a.xlsx") == EXPECTED
    readings = read_requirements([tmp_path / "a.xlsx"])
    assert readings[0].place.endswith("sheet 'Junctions' row 3")
    assert "sheet 'Old' is left out: it is hidden" in readings[0].notes


def test_bad_workbooks_are_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["Z300000"] = "ID", "stray"
    book.save(tmp_path / "stray.xlsx")
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "stray.xlsx").read_bytes()[:900])
    for name, cause in (("stray.xlsx", "reaches Z300000"), ("cut.xlsx", "not a readable workbook")):
        with pytest.raises(InputError, match=cause):
            load_requirements([tmp_path / name])


def test_units_in_headings_and_decimal_commas(tmp_path):
    source = "Road;Ego;Ego speed [mph];Type;Position;Behaviour;Speed (km/h);Gap;Min TTC (s)\n"
    (form,) = forms(table(tmp_path, source + "curve;keep lane;25;bus;ahead;brake;36–54;12,5;1,5"))
    assert form["ego_speed_mps"] == [11.176, 11.176]
    assert (form["participants"][0]["speed_mps"], form["participants"][0]["gap_m"]) == ([10, 15], [12.5, 12.5])
    assert form["criteria"] == {"min_ttc_s": 1.5}


def test_columns_hold_over_a_description_which_fills_their_gaps(tmp_path):
    (form,) = forms(table(tmp_path, "ID,Description,Weather\n1,A bus ahead stops at night in rain,fog"))
    assert (form["environment"], form["participants"][0]["type"]) == ({"weather": "fog", "time": "night"}, "bus")


def test_an_unknown_column_about_the_scenario_is_unread(tmp_path):
    source = "Road,Ego,Wether,Friction,Budget code\ncurve,follow lane,rain,0.4,K-12"
    assert read_requirements([table(tmp_path, source)])[0].unread == ("Wether: rain", "Friction: 0.4")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a,b\n1,2", "no header row"),
        ("id,road,ego\n", "holds no requirement"),
        ("id,road,ego\n1,curve,follow_lane\n1,straight,follow_lane", "line 3: the id '1' .*line 2, with another road"),
        ("id,road,ego\n1,curve,follow_lane\n2,,follow_lane", "line 3: road is missing"),
        ("id,text\n1,A car ahead brakes, then stops", "line 2: more cells than headings"),
        ('id,text\n1,"A car ahead brakes\n2,A bus ahead stops', "line 2: a quote"),
        ("road,road type,ego\ncurve,straight,follow_lane", "both give road"),
    ],
)
def test_ambiguous_tables_are_refused(tmp_path, source, cause):
    with pytest.raises(InputError, match=cause):
        load_requirements([table(tmp_path, source)])


def test_a_row_of_units_under_the_header(tmp_path):
    (form,) = forms(table(tmp_path, "Road,Ego,Ego speed\n-,,[km/h]\ncurve,keep lane,3.6E+01"))
    assert form["ego_speed_mps"] == [10, 10]


def test_a_formula_error_is_not_an_empty_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Road", "Ego", "Ego speed (km/h)"], ["curve", "keep lane", "#DIV/0!"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"row 2: .*#DIV/0!"):
        load_requirements([tmp_path / "a.xlsx"])


def test_words_that_are_clear_under_their_heading(tmp_path):
    source = "Req #,Road,Traffic lights,Ego,Type,Position,Action\n7,T,yes,LeftTurn,car,FL,CutIn"
    (form,) = forms(table(tmp_path, source))
    assert [form[name] for name in ("id", "road", "control", "ego")] == ["7", "t_junction", "signal", "turn_left"]
    assert form["participants"] == [{"type": "car", "position": "left_front", "behaviours": ["cut_in"]}]
