"""An OpenSCENARIO file as a concrete scenario."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from leade_ray.errors import InputError
from leade_ray.formats.openscenario.actions import Actions
from leade_ray.formats.openscenario.conditions import Conditions
from leade_ray.formats.openscenario.context import Context, TooMuch
from leade_ray.formats.openscenario.entities import Member, read_entities
from leade_ray.formats.openscenario.files import Files, Xml, beside, kind_of
from leade_ray.formats.openscenario.nodes import ConstraintError, Node
from leade_ray.formats.openscenario.opening import Opening, centre_of
from leade_ray.formats.openscenario.positions import Positions
from leade_ray.formats.openscenario.stories import Stories, split_time_limit
from leade_ray.formats.reading import Reading, terrain_of
from leade_ray.roads.load import map_file
from leade_ray.roads.terrain import Terrain
from leade_ray.scenario.concrete import Environment, Participant, Scenario, Signals, Waypoint
from leade_ray.scenario.limits import LONGEST_RUN_S
from leade_ray.scenario.storyboard.lanes import lanes_of
from leade_ray.scenario.storyboard.model import Command, Entity, Storyboard, Weather

UNENDING_S = 120.0  # a storyboard with no time limit may run for so long after the last time that it names
OFF_SCENE = (0.0, -1e6, 0.0)  # only until the storyboard takes over
Parameters = Mapping[str, Any] | None


class Survey(NamedTuple):
    unsupported: list[str]
    notes: list[str]


def read_openscenario(
    path: str | Path, parameters: Parameters = None, ego: str | None = None, *, root: Xml = None,
    map: str | Path | None = None, files: Files | None = None, terrain: Terrain | None = None,
) -> Reading:  # fmt: skip
    """`root` is read in place of the file. `terrain` is the map already loaded."""
    context = _open(Path(path), parameters, root, files)
    reading = _read(context, parameters, ego, map, terrain)
    if reading is None:
        first, *rest = context.problems
        raise InputError(first + (f" (and {len(rest)} more, which `leade run --dry-run` lists)" if rest else ""))
    return reading


def survey(
    path: str | Path, parameters: Parameters = None, ego: str | None = None, *, root: Xml = None,
    map: str | Path | None = None, files: Files | None = None, terrain: Terrain | None = None,
) -> Survey:  # fmt: skip
    """All that keeps a file from running."""
    try:
        context = _open(Path(path), parameters, root, files)
    except InputError as error:
        return Survey([str(error)], [])
    _read(context, parameters, ego, map, terrain)
    return Survey(list(context.problems), list(context.notes.values()))


def meets_constraints(path: str | Path, parameters: Parameters, *, files: Files | None = None) -> bool:
    try:
        _open(Path(path), parameters, None, files)
    except ConstraintError:
        return False
    return True


def _open(path: Path, parameters: Parameters, root: Xml, files: Files | None) -> Context:
    files = files or Files()
    root = files.xml(path) if root is None else root
    if (kind := kind_of(root)) != "scenario":
        hint = "; `leade run --scenarios` runs its variants" if kind == "variation" else ""
        raise InputError(f"{path}: this is a {kind} file, not a scenario{hint}")
    return Context(Node(root, path, {}).scoped(parameters), files)


def _read(
    context: Context, parameters: Parameters, ego: str | None, map: str | Path | None, terrain: Terrain | None
) -> Reading | None:
    try:
        with context.going_on():
            map_path = _map_path(context, map)
            terrain = terrain or terrain_of(map_path)
            scenario = _scenario(context, Positions(context, lanes_of(terrain), map_path), ego, parameters)
            if scenario:
                return Reading(scenario, map_path, list(context.notes.values()), terrain)
    except TooMuch as error:
        context.problems[str(error)] = None
    return None


def _map_path(context: Context, given: str | Path | None) -> Path:
    """It is remembered, since another machine cannot look for it."""
    logic = context.root.find("RoadNetwork/LogicFile")
    if given:
        path = Path(given)
    elif logic:
        path = beside(context.root.path, str(context.own("", "map").get("map") or logic.text("filepath")))
    else:
        raise context.root.error("it names no map in RoadNetwork; give one with --map")
    if path not in context.files.found:
        # CARLA's files give only a town's name, and esmini's rely on its search of a folder beside their own.
        named = [path.parent / f"{path.name}.xodr", context.root.path.parent / ".." / "xodr" / path.name]
        found = next((one for one in [path, *named] if _exists(one)), None)
        if logic and not given and not found:
            raise logic.error(f"there is no map {path}; give one with --map")
        context.files.found[path] = map_file(path if given or not found else found)
    return context.files.found[path]


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def _scenario(context: Context, positions: Positions, ego_name: str | None, parameters: Parameters) -> Scenario | None:
    root, storyboard = context.root, context.root.child("Storyboard")
    declared = root.find("VariableDeclarations")
    for one in declared.children() if declared else ():
        context.variables[one.text("name")] = one.typed(one.value("value"), one.text("variableType"), "value")
    members, actions = read_entities(context, ego_name), Actions(context, positions)
    plan = context.own("signal_", "offset_s", "green_s")
    if (controller := root.find("RoadNetwork/TrafficSignals/TrafficSignalController")) and not plan:
        context.problems[str(controller.unsupported("a signal plan other than our own"))] = None

    opening = Opening(context, positions, actions, storyboard.child("Init"))
    at_start = len(actions.weathers)
    conditions = Conditions(context, positions)
    stories, stop = Stories(context, actions, conditions).read(storyboard)
    stop, limit_s = split_time_limit(stop)
    if context.problems:
        return None
    ego, ego_entity = opening.ego(members[0])
    entities = [ego_entity]
    for entity in (member.entity for member in members[1:]):
        found = opening.placed.get(entity.name)
        entities.append(entity.model_copy(update={"start": found and found.spot}))

    commands: list[Command] = [command for command in opening.commands if command.do != "weather"]
    environment = Environment().model_dump()
    for weather in actions.weathers[:at_start]:
        environment |= weather.model_dump(exclude={"do"}, exclude_none=True)
    environment |= context.own("", "rain")
    if later := actions.weathers[at_start:]:
        context.note(storyboard, "the weather changes, so the run is stored and judged with the worst of it")
        commands.insert(0, storyboard.build(Weather, do="weather", **environment))
        for name, first in environment.items():
            values = [first, *(value for weather in later if (value := getattr(weather, name)) is not None)]
            environment[name] = max(values, key=lambda value: abs(value - 12.0) if name == "hour" else value)
    if limit_s and limit_s > LONGEST_RUN_S:
        context.note(storyboard, f"the run is cut short at the limit of {LONGEST_RUN_S:.0f} s")
    return root.build(
        Scenario, ego=ego, environment=root.build(Environment, **environment), signals=root.build(Signals, **plan),
        time_limit_s=min(limit_s or conditions.latest_s + UNENDING_S, LONGEST_RUN_S), parameters=dict(parameters or {}),
        participants=[_participant(*pair) for pair in zip(members[1:], entities[1:], strict=True)],
        storyboard=Storyboard(
            entities=tuple(entities), variables=context.variables, init=tuple(commands), stories=tuple(stories),
            stop=stop,
        ),
    )  # fmt: skip


def _participant(member: Member, entity: Entity) -> Participant:
    x, y, heading = centre_of(entity) if entity.start else OFF_SCENE
    start = member.node.build(Waypoint, t_s=0.0, position=(x, y), heading_rad=heading)
    return member.node.build(
        Participant, name=entity.name, type=member.type, length_m=member.length_m, width_m=member.width_m,
        drabness=member.drabness, waypoints=[start],
    )  # fmt: skip
