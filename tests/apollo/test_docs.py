"""The campaigns in the docs load, and the messages that they list exist."""

import re

import pytest
import yaml

from leade_ray.campaign.settings import load_settings
from leade_ray.drivers.apollo.driver import ApolloOptions
from leade_ray.rigs.instances import Instances
from leade_ray.rigs.managed import read_instances
from leade_ray.rigs.spec import rig_spec
from leade_ray.rigs.svl.spec import SvlOptions
from tests.rigs.helpers import ROOT

APOLLO, INSTANCES = ((ROOT / "docs" / name).read_text() for name in ("apollo.md", "instances.md"))


@pytest.mark.parametrize("text", re.findall(r"```yaml\n(.*?)```", APOLLO + INSTANCES, re.DOTALL), ids=lambda _: "")
def test_each_campaign_loads(text):
    settings = load_settings(**yaml.safe_load(text))
    if settings.driver.startswith("grpc://"):  # its spec would start the server
        assert read_instances(settings.driver_options, [settings.driver.removeprefix("grpc://")])[0].size == 8
    else:
        assert rig_spec(settings.driver, settings.driver_options, settings.vehicle).max_rigs >= 1


def test_every_option_is_documented():
    for model, page in ((ApolloOptions, APOLLO), (SvlOptions, APOLLO), (Instances, INSTANCES)):
        assert [name for name in model.model_fields if f"`{name}`" not in page] == []


def test_the_listed_messages_are_the_rigs_own():
    source = "".join(
        file.read_text() for part in ("drivers/apollo", "rigs/svl") for file in (ROOT / "leade_ray" / part).glob("*.py")
    )
    cells = re.findall(r"^\| (`.*?`) \|", APOLLO.partition("| The message says")[2].partition("\n\n")[0], re.MULTILINE)
    assert len(cells) >= 10 and [words for words in re.findall("`(.*?)`", "".join(cells)) if words not in source] == []
