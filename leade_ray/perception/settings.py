"""What a perception test is asked to do, and the operators that it can choose from."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from leade_ray.settings import Settings, suggest

FUSIONS = ("early", "late", "feature")
KEPT_SHARE = 0.15  # CooTest's larger budget


class Operator(NamedTuple):
    """Frames are tried at each of `levels`, or else at one drawn from `span`. Users may ask for any within `limits`."""

    unit: str
    limits: tuple[float, float]
    levels: tuple[float, ...] = ()
    span: tuple[float, float] = (0, 0)


_STEPS = Operator("", (0, 10), tuple(range(1, 11)))
_RAIN, _SNOW, _FOG = Operator("mm/h", (0, 100)), Operator("mm/h of water", (0, 20)), Operator("m visibility", (10, 1e6))
_LOSS = Operator("share lost", (0, 1), span=(0, 1))
OPERATORS = {
    "lidar": {
        "translate": Operator("m", (0, 100), (2, 4, 6, 8)),
        "rotate": Operator("degrees", (0, 180), (22.5, 30, 45)),
        "scale": Operator("times", (0.1, 10), (1.05, 1.1, 1.15, 1.2, 1.25)),
        "mirror": Operator("", (1, 1), (1,)),
        "rain": _STEPS,
        "snow": _STEPS,
        "fog": _STEPS,
        "physical_rain": _RAIN._replace(levels=(1, 2.5, 5, 10, 25)),
        "physical_snow": _SNOW._replace(levels=(0.1, 0.5, 1, 1.5, 2.4)),
        "physical_fog": _FOG._replace(levels=(1000, 500, 200, 100, 50)),
    },
    "v2x": {
        "rain": _RAIN._replace(span=(0.1, 10)),
        "snow": _SNOW._replace(span=(0.1, 2.4)),
        "fog": _FOG._replace(span=(200, 1000)),
        "latency": Operator("ms", (0, 10_000), span=(1, 300)),
        "misalignment": Operator("m", (0, 10), (0.2,)),
        "global_loss": _LOSS,
        "channel_loss": _LOSS,
    },
}
Count = Annotated[int, Field(gt=0, lt=2**31)]


class SourceSettings(Settings):
    source: str
    frames: Count | None = None
    scenarios: list[int] = Field(default_factory=list)
    scenery: bool = True
    seed: int = Field(0, ge=0, lt=2**63)


class SuiteSettings(SourceSettings):
    kind: Literal["lidar", "v2x"]
    detector: str
    detector_options: dict[str, Any] = Field(default_factory=dict)
    range_m: tuple[float, float, float, float] | None = None
    min_score: float = Field(0.3, ge=0, le=1)
    operators: dict[str, list[float]] = Field(default_factory=dict)  # none means all; no levels, the usual ones
    sample: bool = False
    fusions: list[str] = Field(default_factory=list)
    budget: Count | None = None
    workers: int | None = Field(None, ge=0, le=10_000)
    address: str | None = None
    gpus: float = Field(0, ge=0)
    frame_timeout_s: float = Field(600, gt=0)

    @field_validator("operators", mode="before")
    @classmethod
    def _read_operators(cls, given: Any) -> Any:
        """Also takes NAME or NAME=LEVEL,LEVEL in a list."""
        if isinstance(given, dict):
            return given
        levels: dict[str, list[str]] = {}
        for text in [given] if isinstance(given, str) else given:
            names, _, values = (part.replace(",", " ").split() for part in str(text).partition("="))
            for name in names or [""]:
                levels.setdefault(name.lower().replace("-", "_"), []).extend(values)
        return levels

    @field_validator("fusions")
    @classmethod
    def _read_fusions(cls, given: list[str]) -> list[str]:
        names = ",".join(given).lower().replace("intermediate", "feature").replace(",", " ").split()
        for name in set(names) - set(FUSIONS):
            raise ValueError(f"there is no {name!r:.40}; {suggest(name, list(FUSIONS))}")
        return [name for name in FUSIONS if name in names]

    @model_validator(mode="after")
    def _check(self) -> Self:
        known = OPERATORS[self.kind]
        for name, levels in self.operators.items():
            if name not in known:
                raise ValueError(f"operators: there is no {name!r:.40}; {suggest(name, list(known))}")
            least, most = known[name].limits
            for level in levels:
                if not least <= level <= most:
                    bounds = f"{least:g} to {most:g} {known[name].unit}".strip()
                    raise ValueError(f"operators: {name}: expected a level from {bounds}, not {level:g}")
        if self.range_m and not (self.range_m[0] < self.range_m[2] and self.range_m[1] < self.range_m[3]):
            raise ValueError("range_m: expected the least x and y, then the greatest x and y")
        return self

    def levels(self) -> dict[str, list[float]]:
        """By chosen operator. An empty list means that each frame draws one from the operator's span."""
        return {
            name: list(dict.fromkeys(map(float, self.operators.get(name) or operator.levels)))
            for name, operator in OPERATORS[self.kind].items()
            if name in self.operators or not self.operators
        }
