"""What holds for every page: links lead somewhere, and commands exist as written."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import leade_ray
from leade_ray.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands(page):
    text = page.read_text("utf-8")
    for path, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    for name, rest in re.findall(r"(?:^ *|`|&& )leade ([a-z0-9]+)((?: [^ `\n]+)*)", text, re.MULTILINE):
        known = {option for param in COMMANDS[name].params for option in [*param.opts, *param.secondary_opts]}
        assert set(re.findall(r"(?<= )--[a-z-]+", rest.split("&&")[0])) <= known | {"--help"}, name + rest


def test_the_scenario_example_runs(tmp_path):
    (tmp_path / "cut-in.yaml").write_text(blocks("docs/scenarios.md", "yaml")[0])
    row = leade_ray.simulate(tmp_path / "cut-in.yaml").row
    assert (row["status"], len(row["actors"])) == ("ok", 3) and row["min_distance_m"] < 10


def test_the_readme_leads_from_init_to_a_query(tmp_path):
    for line in blocks("README.md", "sh")[1].splitlines()[1:]:
        _, name, *arguments = shlex.split(line, comments=True)
        shorter = {"run": ["--budget", "400", "--workers", "1"], "regress": ["--examples", "1", "--variants", "1"]}
        command = [sys.executable, "-m", "leade_ray", name, *arguments, *shorter.get(name, []), "--json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == (name == "regress"), done.stderr  # nothing has been fixed
        result = json.loads(done.stdout)
    assert sum(row["count_star()"] for row in result) == 400


def test_help_waits_for_neither_ray_nor_numba():
    check = "import sys, leade_ray.cli.app; sys.exit(bool({'ray', 'numba', 'pyarrow'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
