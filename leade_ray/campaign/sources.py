"""The families of a campaign that is given scenario files or crash reports, and what could not become one."""

from dataclasses import dataclass, field
from pathlib import Path

from leade_ray.campaign.settings import CampaignSettings
from leade_ray.errors import InputError
from leade_ray.formats.library.files import NotAScenario, labelled_files
from leade_ray.formats.library.maps import Maps
from leade_ray.formats.library.reading import Choices, read_families
from leade_ray.reconstruction.family import report_families
from leade_ray.scenario.family import Family


@dataclass
class Sources:
    maps: Maps = field(default_factory=Maps)
    families: dict[str, Family] = field(default_factory=dict)  # by label
    unread: dict[str, str] = field(default_factory=dict)  # why not, by label
    passed_over: dict[str, str] = field(default_factory=dict)  # files in a folder that are no scenarios

    def add(self, family: Family) -> None:
        if family.label in self.families:
            raise InputError(f"{family.label}: two sources of scenarios have this name")
        self.families[family.label] = family

    def in_order(self) -> list[Family]:
        """Map by map, since a rig may have to restart for each."""
        if not self.families:
            causes = [line for why in self.unread.values() for line in why.splitlines()]
            causes += [f"{label}: {why}" for label, why in self.passed_over.items()]
            more = f" (and {len(causes) - 1:,} more; --dry-run lists them)" if len(causes) > 1 else ""
            raise InputError(f"{causes[0]}{more}" if causes else "there is no scenario to run")
        terrains = list(dict.fromkeys(family.terrain for family in self.families.values()))
        return sorted(self.families.values(), key=lambda family: terrains.index(family.terrain))


def gather(settings: CampaignSettings) -> Sources:
    sources = Sources()
    given_map: Path | None = settings.map if "map" in settings.model_fields_set else None
    if given_map:
        sources.maps.load(given_map)  # a fault of the campaign, not of each file
    choices = Choices(given_map, settings.ego, settings.variations, settings.vehicle)
    for label, path in labelled_files(settings.scenarios).items():
        try:
            for family in read_families(path, label, choices, sources.maps):
                sources.add(family)
        except NotAScenario as what:
            sources.passed_over[label] = str(what)
        except InputError as error:
            lines = str(error).splitlines()  # a fault may lie in a catalog, or in the scenario that a file varies
            sources.unread[label] = "\n".join(line if str(path) in line else f"{path}: {line}" for line in lines)
    if settings.reports:
        families, left_out = report_families(settings.reports, *sources.maps.load(settings.map), settings.vehicle)
        sources.unread |= left_out
        for family in families:
            sources.add(family)
    return sources
