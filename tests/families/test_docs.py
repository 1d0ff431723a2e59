"""The commands of the guides to libraries, AVUnit and fuzzing, with campaigns run in this process."""

import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from leade_ray.campaign.status import status_of
from leade_ray.cli.app import main
from tests.families.helpers import store_of, write
from tests.families.seeds import write_library

DOCS = Path(__file__).parents[2] / "docs"


def run_prepared(campaign, progress, notice):
    store = store_of(replace(campaign, settings=campaign.settings.model_copy(update={"budget": 30})))
    progress(status_of(store))
    return store


@pytest.mark.parametrize(
    ("page", "said"),
    [("libraries", "3 ready (13 scenarios listed)"), ("avunit", '{"lead_m": '), ("fuzzing", "and their steps in")],
)
def test_the_commands_run(page, said, tmp_path, monkeypatch, capsys):
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    write(
        write_library(tmp_path / "library").parent, {"cut-in.avunit": "".join(re.findall("```c\n(.*?)```", text, re.S))}
    )
    monkeypatch.chdir(tmp_path)
    for module in ("campaign.run", "analysis.fuzz"):
        monkeypatch.setattr(f"leade_ray.{module}.run_prepared", run_prepared)
    for line in re.search("```sh\n(.*?)```", text, re.S)[1].splitlines():
        monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
        with pytest.raises(SystemExit) as ending:
            main()
        assert not ending.value.code, line
    assert said in capsys.readouterr().out
