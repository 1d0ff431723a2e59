import copy
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leade_ray import InputError
from leade_ray.formats.openscenario import (
    ConstraintError,
    Files,
    load_xml,
    read_openscenario,
    read_variation,
    survey,
)
from leade_ray.formats.openscenario.expressions import evaluate
from leade_ray.rigs.compiled import CompiledRig
from leade_ray.scenario.conversion import to_batch
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.verdict.judge import judge
from tests.openscenario.playing import CAR, EGO, after, by_value, event, on_lane, speed, start, state, vehicle, write

PARAMETERS = """<ParameterDeclarations>
  <ParameterDeclaration name="kph" parameterType="double" value="36"><ConstraintGroup>
    <ValueConstraint rule="greaterThan" value="0"/><ValueConstraint rule="lessOrEqual" value="90"/>
  </ConstraintGroup></ParameterDeclaration>
  <ParameterDeclaration name="mps" parameterType="double" value="${$kph / 3.6}"/></ParameterDeclarations>"""


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5), ("10 - 3 - 2", 5), ("-$a * -(2 + 1)", 12), ("-7 % 3", -1), ("round(2.5)", 3),
        ("pow($a, .5) + sqrt(9) + 1e1", 15), ("sign(-2) * min(1, max(0, 5)) * abs(-2)", -2), ("cos(pi)", -1),
        ("not $b and false or true", True), ("not (true or $b)", False), ("$text + 1", -3),
    ],
)  # fmt: skip
def test_expressions(text, value):
    assert evaluate(text, {"a": 4.0, "b": True, "text": "-4"}) == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        "1 +",
        "(1",
        "1 2",
        "1 / 0",
        "sqrt(-1)",
        "$nobody",
        "__import__('os')",
        "pow(9, 1e9)",
        "1e999",
        "-" * 999 + "1",
    ],
)
def test_bad_expressions_say_why(text):
    with pytest.raises(ValueError, match=r"\w"):
        evaluate(text, {})


@given(
    st.recursive(
        st.integers(0, 9).map(str),
        lambda parts: st.tuples(parts, st.sampled_from("+-*"), parts).map(" ".join) | parts.map("-({})".format),
    )
)
def test_arithmetic_agrees_with_python(text):
    assert evaluate(text, {}) == pytest.approx(eval(text))


def test_parameters_are_set_before_those_derived_from_them_and_checked(tmp_path):
    path = write(tmp_path, head=PARAMETERS, init=start("Ego", on_lane(-2, 10), "$mps") + CAR)
    assert read_openscenario(path).scenario.ego.start.speed_mps == 10
    scenario = read_openscenario(path, {"kph": "72"}).scenario
    assert (scenario.ego.start.speed_mps, scenario.parameters) == (20, {"kph": "72"})
    with pytest.raises(ConstraintError, match=r"line 3: .*kph is 91"):
        read_openscenario(path, {"kph": 91})
    with pytest.raises(InputError, match="did you mean 'kph'"):
        read_openscenario(path, {"kmph": 50})
    with pytest.raises(InputError, match="kph is 'fast', not a number"):
        read_openscenario(path, {"kph": "fast"})


def test_all_that_is_unsupported_is_listed_by_name_and_line_and_what_is_visual_is_noted(tmp_path):
    path = write(
        tmp_path,
        event("<PrivateAction><LateralAction><LateralDistanceAction/></LateralAction></PrivateAction>"),
        event("<PrivateAction><AppearanceAction><LightStateAction/></AppearanceAction></PrivateAction>"),
        event(speed(1), by_value("<TimeOfDayCondition/>")),
        event(speed(1), state("nothing", "completeState")),
        entities=vehicle("Ego")
        + vehicle("Car").replace(
            "</Vehicle>", '</Vehicle><ObjectController><Controller name="acc"/></ObjectController>'
        ),
    )
    lines, found = path.read_text().splitlines(), survey(path)
    tags = ["ObjectController", "LateralDistanceAction", "TimeOfDayCondition", "StoryboardElementStateCondition"]
    for tag, message in zip([*tags, "LightStateAction"], found.unsupported + found.notes, strict=True):
        line = next(number for number, text in enumerate(lines, 1) if f"<{tag}" in text)
        assert message.startswith(f"{path}: line {line}: {tag}: ")
    with pytest.raises(InputError, match="and 3 more"):
        read_openscenario(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('revMinor="3"', 'revMinor="4"', "version 1.4 is not supported"),
        ('"Ego"', '"First"', "say which vehicle is the ego, with --ego: First, Car"),
        ("road.xodr", "other.xodr", "there is no map .*other.xodr; give one with --map"),
        ('roadId="7"', 'roadId="8"', "road.xodr has no road '8'"),
        ('laneId="-1"', 'laneId="-4"', "road 7 has no lane -4"),
        ('s="100"', 's="1100"', "road 7 is 1000.0 m long"),
        ('s="100"', 's="1,5"', "s is '1,5', not a number"),
        ('s="100"', 's="$far"', r"there is no parameter \$far"),
        ('s="10" offset="0"', 's="10" offset="-90"', "where no driving lane runs its way"),
        ("<OpenSCENARIO>", '<!DOCTYPE a [<!ENTITY e SYSTEM "road.xodr">]><OpenSCENARIO>', "are not expanded"),
        ("</Storyboard>", "", "not well-formed XML"),
        ("<Entities>", "<Entities>" + "<a>" * 999 + "</a>" * 999, "not well-formed XML"),
        ("<Entities>", "<Entities>" + "".join(map(vehicle, range(200))), "at most 200 entities"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_faults_are_named(tmp_path, old, new, cause):
    path = write(tmp_path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_openscenario(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    path = write(tmp_path, event(speed(5), after(1)), description="Überholen")
    clean, text = read_openscenario(path).scenario, path.read_text().replace("utf-8", encoding.removesuffix("-sig"))
    text = text.replace("<OpenSCENARIO>", '<OpenSCENARIO xmlns="urn:x"><!-- a remark --><?tool x?>')
    path.write_text(text.replace("road.xodr", ".\\road.xodr").replace('"step"', '"Step"'), encoding, newline="\r\n")
    assert read_openscenario(path).scenario == clean


def test_catalogs_cannot_multiply_a_file_without_end(tmp_path):
    again = '<CatalogReference catalogName="c" entryName="t"/>'
    position = f'<TrajectoryPosition s="1"><TrajectoryRef>{again}</TrajectoryRef></TrajectoryPosition>'
    shape = f"<Shape><Polyline>{f'<Vertex><Position>{position}</Position></Vertex>' * 9}</Polyline></Shape>"
    (tmp_path / "c.xosc").write_text(
        f'<OpenSCENARIO><Catalog name="c"><Trajectory name="t">{shape}</Trajectory></Catalog></OpenSCENARIO>'
    )
    head = '<CatalogLocations><TrajectoryCatalog><Directory path="."/></TrajectoryCatalog></CatalogLocations>'
    assert "at most 8 deep" in survey(write(tmp_path, head=head, init=EGO + start("Car", position))).unsupported[0]


ODD = ("", "0", "-1", "1", "0.001", "1e9", "-1e9", "1e300", "nan", "x", "$x", "${1/0}", "true", "Ego", "-0.5", "77")


def damaged(root, dice):
    root = copy.deepcopy(root)
    for _ in range(dice.randint(1, 3)):
        one, other = dice.choices(list(root.iter())[1:] or [root], k=2)
        if one is root:
            break
        if one.attrib and dice.random() < 0.8:
            one.set(dice.choice(one.keys()), dice.choice(ODD))
        elif dice.random() < 0.5:
            one.getparent().remove(one)
        else:
            one.getparent().insert(0, copy.deepcopy(dice.choice([one, other])))
    return root


def run_damaged(path, count, seed=0):
    """Returns how many still ran."""
    dice, files, ran = random.Random(seed), Files(), 0
    for _ in range(count):
        try:
            scenario, _, _, terrain = read_openscenario(path, root=damaged(files.xml(path), dice), files=files)
            batch = to_batch(terrain, [scenario], Vehicle())
        except InputError:
            continue
        traces = CompiledRig(terrain, Vehicle(), "idm").run(batch)
        assert all(math.isfinite(column.sum()) for column in traces.motion)
        judge(terrain, traces, Vehicle())
        ran += 1
    return ran


@pytest.mark.parametrize("name", ["trajectory-test", "highway_merge", "ltap-od", "CCFtap", "*4_1_2*template"])
def test_damaged_files_run_or_are_refused(shared_data, name):
    path = min((shared_data / "openscenario").rglob(f"{name}.xosc"), key=lambda path: len(path.parts))
    assert 0 < run_damaged(path, 40) < 40


def variation(folder, inside):
    (path := folder / "vary.xosc").write_text(
        f'<OpenSCENARIO><ParameterValueDistribution><ScenarioFile filepath="sub/a.xosc"/>{inside}'
        "</ParameterValueDistribution></OpenSCENARIO>"
    )
    return path


def test_a_deterministic_variation_is_every_combination(tmp_path):
    sets = "".join(
        f'<ParameterValueSet><ParameterAssignment parameterRef="b" value="{b}"/>'
        f'<ParameterAssignment parameterRef="c" value="{c}"/></ParameterValueSet>'
        for b, c in ("xy", "zw")
    )
    path = variation(
        tmp_path,
        f"""<Deterministic><DeterministicSingleParameterDistribution parameterName="a">
        <DistributionRange stepWidth="0.1"><Range lowerLimit="0" upperLimit="0.3"/></DistributionRange>
        </DeterministicSingleParameterDistribution><DeterministicMultiParameterDistribution>
        <ValueSetDistribution>{sets}</ValueSetDistribution></DeterministicMultiParameterDistribution></Deterministic>""",
    )
    read = read_variation(path)
    assert read.scenario_path == tmp_path / "sub" / "a.xosc"
    assert list(read) == [{"a": a, "b": b, "c": c} for a in ("0", "0.1", "0.2", "0.3") for b, c in ("xy", "zw")]
    with pytest.raises(InputError, match="this is a variation file"):
        read_openscenario(path)
    dice = random.Random(0)
    for _ in range(200):
        try:
            assert read_variation(path, root=damaged(load_xml(path), dice))[0] is not None
        except InputError as error:
            assert str(path) in str(error)


def test_a_stochastic_variation_has_its_distributions(tmp_path):
    kinds = {
        "u": '<UniformDistribution><Range lowerLimit="2" upperLimit="6"/></UniformDistribution>',
        "n": '<NormalDistribution expectedValue="10" variance="4"/>',
        "half": '<NormalDistribution expectedValue="0" variance="1"><Range lowerLimit="0" upperLimit="9"/></NormalDistribution>',  # noqa: E501
        "set": '<ProbabilityDistributionSet><Element value="0" weight="3"/><Element value="1" weight="1"/></ProbabilityDistributionSet>',  # noqa: E501
    }
    inside = "".join(
        f'<StochasticDistribution parameterName="{n}">{k}</StochasticDistribution>' for n, k in kinds.items()
    )
    read = read_variation(
        variation(tmp_path, f'<Stochastic numberOfTestRuns="1500" randomSeed="1">{inside}</Stochastic>')
    )
    draws = list(read)
    means = [sum(float(draw[name]) for draw in draws) / 1500 for name in kinds]
    assert means == pytest.approx([4, 10, math.sqrt(2 / math.pi), 0.25], abs=0.11)
    assert float(read.dimensions[1].at(0.8413447)["n"]) == pytest.approx(12) and read[7] == draws[7]
