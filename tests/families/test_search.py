"""Families that are searched: the plan, the algorithm, and the same rows on Ray as in one process."""

import json
import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from ray import cloudpickle

from leade_ray.arrays import rows
from leade_ray.campaign.prepare import prepare_families
from leade_ray.campaign.run import run_prepared
from leade_ray.campaign.settings import load_settings
from leade_ray.data import TOWN
from leade_ray.errors import InputError
from leade_ray.formats.library.maps import Maps
from leade_ray.rigs.spec import rig_spec
from leade_ray.scenario.concrete import Scenario
from leade_ray.scenario.family import Dimension, Family
from leade_ray.search.families.drafts import HINT, as_feedback
from leade_ray.search.families.plan import FamilyPlan
from leade_ray.search.plans import new_archive, new_island
from leade_ray.search.settings import SearchSettings
from leade_ray.verdict.custom import Oracles
from leade_ray.verdict.outcome import FEEDBACK, OUTCOME
from tests.campaign.helpers import contents
from tests.families.helpers import POOR_BRAKES, ROAD, store_of, write

cloudpickle.register_pickle_by_value(sys.modules[__name__])


@dataclass(eq=False)
class Parked(Family):
    """A car stands ahead; at the least genes, on top of the ego."""

    label: str
    map_path: object = None
    terrain: object = None
    lane: str = ""
    dimensions: tuple = (Dimension("ahead_m"), Dimension("speed_mps"))
    seeds: tuple = ()
    in_full: bool = False
    digest = "parked"

    def scenario(self, genome):
        ahead_m, speed_mps = 80 * float(genome[0]), 5 + 10 * float(genome[1])
        return Scenario.model_validate({
            "ego": {"start": {"position": f"{self.lane}->10", "speed_mps": speed_mps},
                    "destination": f"{self.lane}->40"},
            "participants": [{"type": "car", "start": {"position": f"{self.lane}->{10 + ahead_m}"}}],
            "time_limit_s": 4, "parameters": {"ahead_m": ahead_m},
        })  # fmt: skip


def drafts_of(plan, budget, robustness=lambda genome: np.nan):
    """The search alone, told nothing but a robustness."""
    islands, archive, told, drafts = [new_island(plan, i) for i in range(plan.islands)], new_archive(plan), {}, []
    for block in range(-(-budget // plan.block_size)):
        made = islands[block % plan.islands].advance(block, told.get(block - plan.islands), archive)
        outcomes, hints = rows(len(made), OUTCOME), rows(len(made), HINT)
        hints["robustness"] = [robustness(draft.genome) for draft in made.items]
        outcomes["scenario_id"], outcomes["finding"], outcomes["min_distance_m"] = made.ids, -1, 9
        outcomes["feedback"] = np.frombuffer(b"".join(as_feedback(hints)), FEEDBACK)
        told[block] = outcomes
        drafts += made.items
    return drafts[:budget]


@pytest.mark.parametrize("window", [1, 7, 512])
def test_what_is_listed_runs_exactly_once_and_every_family_early(window):
    grid = [(i / 300, 0.5) for i in range(300)]
    families = [
        Parked("a", seeds=grid, in_full=True),
        Parked("b", dimensions=()),
        Parked("c", seeds=grid[:2], in_full=True),
    ]
    plan = FamilyPlan(families, SearchSettings(window=window), 0)
    drafts = drafts_of(plan, plan.size)
    assert [draft.scenario_id for draft in drafts] == list(range(303))
    assert [draft.requirement for draft in drafts[:3]] == [0, 1, 2]
    expected = [(0, genome) for genome in grid] + [(1, ())] + [(2, genome) for genome in grid[:2]]
    assert Counter((draft.requirement, tuple(draft.genome)) for draft in drafts) == Counter(expected)


@pytest.mark.parametrize("window", [1, 16, 512])
def test_searched_families_share_the_budget(window):
    plan = FamilyPlan([Parked(str(i)) for i in range(11)], SearchSettings(window=window), 0)
    counts = Counter(draft.requirement for draft in drafts_of(plan, 1320))
    assert len(counts) == 11 and max(counts.values()) <= 2 * min(counts.values())


def test_robustness_leads_the_search_where_chance_does_not_go():
    def least(algorithm, seed):
        family = Parked("a", dimensions=[Dimension(str(i)) for i in range(6)])
        plan = FamilyPlan([family], SearchSettings(algorithm=algorithm, window=32), seed)
        return min(away(draft.genome) for draft in drafts_of(plan, 1000, away))

    def away(genome):
        return 10 * np.linalg.norm(genome - 0.3)

    assert all(least("leade", seed) < least("random", seed) / 2 for seed in range(3))


def test_the_baselines_are_refused():
    with pytest.raises(InputError, match="mosat needs requirements"):
        FamilyPlan([Parked("a")], SearchSettings(algorithm="mosat"), 0)


def test_a_continued_campaign_on_ray_equals_one_in_this_process(tmp_path):
    maps = Maps()
    families = [
        Parked("town", *maps.load(TOWN), "1_0_-3", seeds=[(0.0, 0.5), (0.9, 0.1)]),
        Parked("road", *maps.load(write(tmp_path, {"road.xodr": ROAD}) / "road.xodr"), "7_0_-1"),
    ]

    def campaign(out, **options):
        settings = load_settings(
            driver="idm", vehicle=POOR_BRAKES, search={"window": 32}, address="local", out=tmp_path / out, **options
        )
        return prepare_families(settings, rig_spec("idm", {}, settings.vehicle), Oracles(), families, {})

    here = store_of(campaign("here", budget=150))
    store_of(campaign("ray", budget=61))
    run_prepared(campaign("ray", budget=150, workers=2, junit=tmp_path / "junit.xml"), lambda _: None, print)
    assert contents(tmp_path / "ray") == contents(tmp_path / "here")
    assert (tmp_path / "junit.xml").read_text().count("<failure") == 2
    first, second = here.rows("scenarios", [0, 1]).to_pylist()
    assert (first["status"], first["error"]) == (
        "simulator_error",
        "town: participants[1]: it starts overlapping the ego",
    )
    assert (second["status"], json.loads(second["parameters"])) == ("ok", {"ahead_m": 72})
    assert here.query("SELECT count(*) AS bred FROM scenarios WHERE len(parents) > 0")["bred"][0].as_py() > 30
