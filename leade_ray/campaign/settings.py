"""A campaign's settings: its YAML file, overridden by options."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, field_validator, model_validator

from leade_ray import data
from leade_ray.errors import InputError
from leade_ray.formats.text import read_yaml
from leade_ray.scenario.vehicle import Vehicle
from leade_ray.search.settings import SearchSettings
from leade_ray.settings import Settings

MAX_BUDGET = 10**15
SOURCES = {"requirements", "scenarios", "reports"}
SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_DURATION_PART = re.compile(r"(\d+\.?\d*|\.\d+) *(d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) *")


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.strip().lower()
    if re.fullmatch(r"\d+\.?\d*", text):
        return float(text)
    if not text or _DURATION_PART.sub("", text):
        raise ValueError(f"expected a duration such as 90s, 20m or 1h30m, not {value!r:.40}")
    return sum(float(number) * SECONDS[unit[0]] for number, unit in _DURATION_PART.findall(text))


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class RigSettings(Settings):
    """What each rig needs from Ray, and how it is supervised."""

    cpus: float = Field(1, ge=0)
    gpus: float = Field(0, ge=0)
    resources: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    deadline_s: float | None = Field(None, gt=0, description="For one scenario. Left out: the driver's own.")
    max_growth_mb: float = Field(2048, gt=0, description="A rig whose memory grows by more is replaced.")
    recycle_after: int | None = Field(None, ge=1, description="Scenarios after which a rig is replaced.")

    @field_validator("gpus", "cpus")
    @classmethod
    def _whole_above_one(cls, amount: float) -> float:
        if amount > 1 and amount % 1:
            raise ValueError(f"above 1 it must be a whole number, not {amount:g}")
        return amount

    @field_validator("resources")
    @classmethod
    def _custom_only(cls, resources: dict[str, float]) -> dict[str, float]:
        if built_in := resources.keys() & {"CPU", "GPU"}:
            raise ValueError(f"set rig.{min(built_in).lower()}s, not {min(built_in)}")
        return resources


class CampaignSettings(Settings):
    map: Path = data.TOWN
    requirements: Annotated[tuple[Path, ...], BeforeValidator(_as_list), Field(min_length=1)] = (data.LIBRARY,)
    accept_unread: bool = False
    scenarios: Annotated[tuple[Path, ...], BeforeValidator(_as_list)] = Field((), description="Files or folders.")
    reports: Annotated[tuple[Path, ...], BeforeValidator(_as_list)] = Field((), description="Crash reports.")
    ego: str | None = Field(None, description="The entity of each OpenSCENARIO file that the driver takes over.")
    variations: Literal["full", "search", "skip"] = "full"
    junit: Path | None = None
    driver: Any = "reference"
    driver_options: dict[str, Any] = Field(default_factory=dict)
    oracles: Annotated[tuple[Path, ...], BeforeValidator(_as_list)] = Field((), description="FILE.py or FILE.py:name.")
    vehicle: Vehicle = Vehicle.model_validate({})
    search: SearchSettings = SearchSettings.model_validate({})
    seed: int = Field(0, ge=0, lt=2**63)
    budget: int | None = Field(None, ge=1, le=MAX_BUDGET)
    time: Annotated[float | None, BeforeValidator(_seconds)] = Field(None, gt=0, description="In seconds.")
    workers: int | None = Field(None, ge=1, le=100_000)
    rig: RigSettings = RigSettings.model_validate({})
    address: str | None = None
    out: Annotated[str | None, BeforeValidator(_as_text)] = Field(None, min_length=1)
    keep_traces: Literal["all", "findings"] = "all"

    @field_validator("driver")
    @classmethod
    def _name_or_class(cls, driver: Any) -> Any:
        if not isinstance(driver, str | type):
            raise ValueError(f"expected a name, FILE.py:Class or a class, not {driver!r:.40}")
        return driver

    @model_validator(mode="after")
    def _one_kind_of_source(self) -> Self:
        if (self.scenarios or self.reports) and "requirements" in self.model_fields_set:
            raise ValueError("requirements cannot share a campaign with scenarios or reports; run them as two")
        return self

    @property
    def driver_name(self) -> str:
        return self.driver if isinstance(self.driver, str) else f"{self.driver.__module__}:{self.driver.__qualname__}"

    def stored(self) -> dict[str, Any]:
        """For campaign.json, which says nothing of where the store or the cluster is."""
        plain = self.model_dump(mode="json", exclude={"driver", "driver_options", "address", "out", "junit"})
        options = {key: value for key, value in self.driver_options.items() if key != "instances"}  # may hold secrets
        return plain | {"driver": self.driver_name, "driver_options": options}


_OPTION_OF_SUFFIX = {
    ".xodr": "--map", ".bin": "--map", ".py": "--driver", ".xosc": "--scenarios",
    ".csv": "--requirements", ".xlsx": "--requirements",
}  # fmt: skip


def load_settings(campaign: str | os.PathLike[str] | None = None, **options: Any) -> CampaignSettings:
    """An option that is None is not given. `algorithm` is short for `search.algorithm`."""
    merged = _read(Path(campaign)) if campaign else {}
    given = _normalised(options)
    if given.keys() & SOURCES:
        merged = {key: value for key, value in merged.items() if key not in SOURCES}
    for key, value in given.items():
        is_section = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if is_section else value
    return CampaignSettings.checked(_rooted(merged, Path()), "")


def _read(path: Path) -> dict[str, Any]:
    if path.is_dir() and (path / "campaign.yaml").is_file():  # as `leade init` leaves it
        path /= "campaign.yaml"
    if option := _OPTION_OF_SUFFIX.get(path.suffix.lower()):
        raise InputError(f"{path}: not a campaign file, which is YAML; such a file goes after {option}")
    document = read_yaml(path)
    if not isinstance(document, dict | None):
        raise InputError(f"{path}: expected settings such as `budget: 1000`; requirements go after --requirements")
    fields = _rooted(_normalised(document or {}), path.parent)
    CampaignSettings.checked(fields, str(path))  # now, while an error can still name the file
    return fields


def _normalised(fields: dict[str, Any]) -> dict[str, Any]:
    given = {
        key: value.model_dump(exclude_unset=True) if isinstance(value, BaseModel) else value
        for key, value in fields.items()
        if value is not None
    }
    if "algorithm" in given and isinstance(given.setdefault("search", {}), dict):
        given["search"] = given["search"] | {"algorithm": given.pop("algorithm")}
    return given


def _rooted(fields: dict[str, Any], folder: Path) -> dict[str, Any]:
    def rooted(path: Any) -> Any:
        if isinstance(path, list | tuple):
            return [rooted(item) for item in path]
        is_path = path and isinstance(path, str | os.PathLike) and "://" not in str(path)
        return str(folder / os.path.expanduser(path)) if is_path else path  # noqa: PTH111

    paths: dict[str, Any] = {
        key: rooted(fields[key]) for key in ("map", *SOURCES, "oracles", "out", "junit") if key in fields
    }
    if isinstance(driver := fields.get("driver"), str) and ".py:" in driver:
        paths["driver"] = rooted(driver)
    if isinstance(options := fields.get("driver_options"), dict) and isinstance(options.get("instances"), dict):
        where = {"folder": rooted(options["instances"].get("folder", "."))}
        paths["driver_options"] = options | {"instances": options["instances"] | where}
    return fields | paths
