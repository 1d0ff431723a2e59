"""The language-model extractor. The model cites sentences by number, so a quote is never its own invention."""

from typing import Any, Generic, Literal, get_args

from pydantic import Field

from leade_ray.errors import InputError
from leade_ray.formats.language_model import LanguageModel
from leade_ray.formats.reports.defaults import completed
from leade_ray.formats.reports.extract import NO_CRASH, outside_actions
from leade_ray.formats.reports.narrative import split_sentences
from leade_ray.formats.reports.record import (
    MAX_MOVES,
    Heading,
    Light,
    Move,
    Record,
    Side,
    Surface,
    Value,
    Weather,
)
from leade_ray.roads.model import RoadKind, TrafficControl
from leade_ray.scenario.requirement import ActorType
from leade_ray.settings import Settings

Name = Literal["V1", "V2", "V3", "V4", "V5", "V6"]
MPS_PER_UNIT = {"mph": 0.44704, "km/h": 1 / 3.6}
TASK = f"""Read a crash report, whose sentences are numbered, and answer in JSON.
Give each fact as {{"sentence": the number of the sentence that states it, "value": ...}}, or null if none does.
kind: crash, no_crash, reversing or parking.
road: {", ".join(RoadKind)}. control: {", ".join(TrafficControl)}. weather: clear, cloudy, rain, fog, snow.
surface: dry, wet, snow. light: daylight, dusk, dark, dark_lit. speed_limit, in speed_unit (mph or km/h). lane_count.
parties, with the report's own numbers, an automated vehicle first: id (V1, V2...); type: {", ".join(ActorType)};
heading, at first: {", ".join(Heading)}; lane, 1 being next to the kerb;
actions up to the first impact, in order, and none only intended: {", ".join(Move)}.
impact, the first one: sentence, striker, victim, striker_side and victim_side ({", ".join(Side)}, or null).
A driver's side is the left. Name each party once, and answer on one line. For example:
1. In fog, bus V1 was heading east. 2. It hit the back of V2, which had stopped.
"""
TASK += (
    '{"kind":"crash","road":null,"control":null,"weather":{"sentence":1,"value":"fog"},"surface":null,"light":null,'
    '"speed_limit":null,"speed_unit":"mph","lane_count":null,"parties":[{"id":"V1","type":{"sentence":1,"value":"bus"},'
    '"heading":{"sentence":1,"value":"east"},"lane":null,"actions":[]},{"id":"V2","type":null,"heading":null,'
    '"lane":null,"actions":[{"sentence":2,"value":"stop"}]}],'
    '"impact":{"sentence":2,"striker":"V1","victim":"V2","striker_side":null,"victim_side":"rear"}}'
)


class _Said(Settings, Generic[Value]):
    sentence: int
    value: Value


class _Party(Settings):
    id: Name
    type: _Said[ActorType] | None = None
    heading: _Said[Heading] | None = None
    lane: _Said[int] | None = None
    actions: list[_Said[Move]] = Field([], max_length=MAX_MOVES)


class _Impact(Settings):
    sentence: int
    striker: Name
    victim: Name
    striker_side: Side | None = None
    victim_side: Side | None = None


class _Answer(Settings):
    kind: Literal["crash", "no_crash", "reversing", "parking"]
    road: _Said[RoadKind] | None = None
    control: _Said[TrafficControl] | None = None
    weather: _Said[Weather] | None = None
    surface: _Said[Surface] | None = None
    light: _Said[Light] | None = None
    speed_limit: _Said[int] | None = None
    speed_unit: Literal["mph", "km/h"] = "mph"
    lane_count: _Said[int] | None = None
    parties: list[_Party] = Field([], max_length=len(get_args(Name)))
    impact: _Impact | None = None


def extract_with(model: LanguageModel, text: str, source: str) -> Record:
    sentences = split_sentences(text)
    if not sentences:
        return Record.checked({"out_of_scope": NO_CRASH}, source)
    numbered = "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1))
    return model.ask(TASK, numbered, _Answer, lambda answer: _record(answer, sentences), source)


def _record(answer: _Answer, sentences: list[str]) -> Record:
    def quote(number: int) -> str:
        if not 1 <= number <= len(sentences):
            raise InputError(f"there is no sentence {number}")
        return sentences[number - 1]

    def fact(said: _Said[Any]) -> dict[str, Any]:
        return {"value": said.value, "quote": quote(said.sentence)}

    def facts(model: Settings) -> dict[str, Any]:
        return {name: fact(said) for name, said in model if isinstance(said, _Said)}

    data = facts(answer)
    if limit := data.pop("speed_limit", None):
        data["speed_limit_mps"] = limit | {
            "value": round(min(limit["value"], 999) * MPS_PER_UNIT[answer.speed_unit], 2)
        }
    data["parties"] = [{"id": one.id, **facts(one), "actions": list(map(fact, one.actions))} for one in answer.parties]
    if impact := answer.impact:
        sides = {
            name: {"value": side, "quote": quote(impact.sentence)} for name, side in impact if isinstance(side, Side)
        }
        data["impacts"] = [
            {"striker": impact.striker, "victim": impact.victim, "quote": quote(impact.sentence), **sides}
        ]
    if answer.kind != "crash":
        data["out_of_scope"] = NO_CRASH if answer.kind == "no_crash" else outside_actions(answer.kind)
    return completed(Record.checked(data, ""))
