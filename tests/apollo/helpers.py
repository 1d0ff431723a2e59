"""Specs and scenarios for the doubles."""

from contextlib import closing, contextmanager
from functools import partial

import pytest

from leade_ray.rigs.spec import rig_spec
from leade_ray.storage.tables import Recorder
from tests.worlds import VEHICLE, at, batch_of, straight

PARKED = {"type": "truck", "start": at("right->60")}
ALONGSIDE = {"type": "car", "start": at("left->40", 8.0)}


def apollo_double(terrain=None, **settings):
    pytest.importorskip("fiss_planner")
    from tests.apollo.apollo_double import ApolloDouble

    return ApolloDouble((terrain or straight()).network, **settings)


def apollo_options(double, **options):
    usual = {"version": double.version, "clock": "mock" if double.mock else "real", "settle_s": 0}
    return usual | {"instances": {"endpoints": [double.address]}} | options


@contextmanager
def svl_doubles(terrain=None, version=7, faults=(), **settings):
    """Apollo, SVL, Dreamview, and the options that lead to them."""
    pytest.importorskip("websockets")
    with apollo_double(terrain, version=version, faults=faults) as apollo:
        from tests.apollo.svl_double import DreamviewDouble, SvlDouble

        with SvlDouble(apollo.network, **settings) as svl, DreamviewDouble() as dreamview:
            endpoint = {"address": apollo.address, "svl": svl.address, "dreamview": dreamview.address}
            options = {"version": version, "scene": "the-town", "ego": "MKZ", "instances": {"endpoints": [endpoint]}}
            yield apollo, svl, dreamview, options


def on_the_straight(*participants, terrain=None, speed_mps=10.0, **scene):
    """50 m."""
    return batch_of(terrain or straight(), at("right->20", speed_mps), "right->70", *participants, **scene)


from_rest = partial(on_the_straight, speed_mps=0.0)


def opened(driver, options, terrain=None):
    return closing(rig_spec(driver, options, VEHICLE).open(terrain or straight(), 0))


def run(driver, options, batch, terrain=None):
    with opened(driver, options, terrain) as rig:
        return rig.run(batch)


def judged(traces, terrain=None):
    """The first run's row of `scenarios`, and all the tables."""
    tables = Recorder(terrain or straight(), [], "test", VEHICLE).record(traces.batch, traces)
    return tables["scenarios"].to_pylist()[0], tables


def assert_is_trouble(traces, words, terrain=None):
    """A fault of the set-up is a status, and never a violation."""
    row, _ = judged(traces, terrain)
    assert (row["status"], row["violation"]) == ("simulator_error", None), row["error"]
    assert words in row["error"].splitlines()[-1]
