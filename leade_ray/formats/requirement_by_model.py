"""Free-text requirements, read by a language model."""

from dataclasses import replace

from pydantic import Field

from leade_ray.formats.language_model import LanguageModel
from leade_ray.formats.requirement_entry import Reading, read_entry
from leade_ray.formats.requirement_prose import EntryReader
from leade_ray.formats.requirement_values import MAX_TEXT_CHARACTERS, Remarks
from leade_ray.roads.model import RoadKind, TrafficControl
from leade_ray.scenario.requirement import (
    MAX_BEHAVIOURS,
    ActorType,
    Behaviour,
    EgoTask,
    Position,
    Requirement,
    TimeOfDay,
    Weather,
)
from leade_ray.settings import Settings

TASK = f"""Turn one test requirement for a self-driving car (the ego) into JSON. Use null for what the text leaves open.
road: {", ".join(RoadKind)}. control, on the ego's approach: {", ".join(TrafficControl)}.
ego, what it has to do: {", ".join(EgoTask)}. ego_speed_mps: in metres a second.
participants, everyone but the ego, each with type: {", ".join(ActorType)};
position, seen from the ego: {", ".join(Position)}; behaviours, in order: {", ".join(Behaviour)};
speed_mps; gap_m, from the ego. weather: {", ".join(Weather)}. time: {", ".join(TimeOfDay)}.
Name each participant once, and answer on one line. For example, "The ego passes a parked bus on a snowy bend" is
"""
TASK += (
    '{"road":"curve","control":null,"ego":"follow_lane","ego_speed_mps":null,"participants":[{"type":"bus",'
    '"position":"front","behaviours":["stand"],"speed_mps":null,"gap_m":null}],"weather":"snow","time":null}'
)


class _Participant(Settings):
    type: ActorType
    position: Position
    behaviours: list[Behaviour] = Field(min_length=1, max_length=MAX_BEHAVIOURS)
    speed_mps: float | None = None
    gap_m: float | None = None


class _Answer(Settings):
    road: RoadKind
    control: TrafficControl | None = None
    ego: EgoTask
    ego_speed_mps: float | None = None
    participants: list[_Participant] = Field(max_length=6)
    weather: Weather | None = None
    time: TimeOfDay | None = None


def sentence_reader(model: LanguageModel | None) -> EntryReader:
    if model is None:
        return read_entry

    def read(entry: dict[str, str], place: str, remarks: Remarks) -> Reading:
        text = entry["text"].strip()
        if len(text) > MAX_TEXT_CHARACTERS:
            return read_entry(entry, place, remarks)  # which names the limit

        def build(answer: _Answer) -> Reading:
            data = answer.model_dump(mode="json", exclude_none=True)
            data["environment"] = {name: data.pop(name, None) for name in ("weather", "time")}
            return Reading(
                Requirement.checked(data | {"id": entry["id"] or None, "name": entry["name"] or text}, ""), place
            )

        reading = model.ask(TASK, text, _Answer, build, place)
        return replace(reading, notes=(*remarks.notes, f"read by {model.name}; check it against the text"))

    return read
