"""Specs and scenarios for the doubles."""

from contextlib import closing, contextmanager

import pytest

from leade_ray.rigs.spec import rig_spec
from tests.rigs.helpers import VEHICLE, sampled, town


def apollo_double(network=None, **settings):
    pytest.importorskip("fiss_planner")
    from tests.apollo.apollo_double import ApolloDouble

    return ApolloDouble(network or town().network, **settings)


def apollo_options(double, **options):
    usual = {"version": double.version, "clock": "mock" if double.mock else "real", "settle_s": 0}
    return usual | {"instances": {"endpoints": [double.address]}} | options


@contextmanager
def svl_doubles(version=7, faults=(), **settings):
    """Apollo, SVL, Dreamview, and the options that lead to them."""
    pytest.importorskip("websockets")
    with apollo_double(version=version, faults=faults) as apollo:
        from tests.apollo.svl_double import DreamviewDouble, SvlDouble

        with SvlDouble(town().network, **settings) as svl, DreamviewDouble() as dreamview:
            endpoint = {"address": apollo.address, "svl": svl.address, "dreamview": dreamview.address}
            options = {"version": version, "scene": "the-town", "ego": "MKZ", "instances": {"endpoints": [endpoint]}}
            yield apollo, svl, dreamview, options


def short(index=0, time_limit_s=2.0):
    one = sampled(60).take([index])
    one.scenes["time_limit_s"] = time_limit_s
    return one


def run(driver, options, batch, terrain=None):
    with closing(rig_spec(driver, options, VEHICLE).open(terrain or town(), 0)) as rig:
        return rig.run(batch)


def cause(traces):
    return next(iter(traces.details.values()), "")
