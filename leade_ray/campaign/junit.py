"""A campaign as JUnit: one case for each scenario file, report or requirement."""

from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

from leade_ray.campaign.progress import counted
from leade_ray.formats.junit import JunitCase, Problem, junit_xml
from leade_ray.formats.text import write_whole
from leade_ray.storage.store import Store

MAX_SHOWN = 5
_TALLIES = f"""
    SELECT requirement, count(*) AS runs, count(*) FILTER (NOT passed) AS failed,
        count(*) FILTER (status <> 'ok') AS broken,
        min_by(words, scenario_id, {MAX_SHOWN}) FILTER (NOT passed) AS failures,
        min_by(words, scenario_id, {MAX_SHOWN}) FILTER (status <> 'ok') AS errors,
        min_by(coalesce(violation, 'criteria'), scenario_id) FILTER (NOT passed) AS kind,
        min_by(words, scenario_id) AS first
    FROM (SELECT *, concat('Scenario ', scenario_id, ' ' || parameters, ': ', coalesce(
              status || ': ' || error, violation_type || ', fault: ' || fault || '. ' || reason,
              if(passed, 'no violation', 'below the criteria'))) AS words
          FROM scenarios)
    GROUP BY requirement ORDER BY requirement
"""


def begin_junit(path: Path) -> None:
    """Finds a bad path before the campaign runs, and keeps an earlier file from passing for one that was killed."""
    problem = Problem("error", "unfinished", "the campaign has not finished", "")
    write_whole(path, junit_xml("leade run", [JunitCase("campaign", "finished", problem, "")]))


def write_junit(store: Store, path: Path) -> None:
    """What could not be read, or gave no verdict, is an error: it must not pass for a success."""
    files = {family["label"]: family["file"] for family in store.manifest.get("families", ())}
    tallies, unhosted, cases = defaultdict(list), store.manifest["unhosted"], []
    for row in store.query(_TALLIES).to_pylist():
        tallies[files.get(row["requirement"], row["requirement"])].append(row)
    for name in sorted({files.get(one.label, one.label) for one in store.requirements}):
        group = ".".join(PurePosixPath(name).parent.parts) or "scenarios" if files else "requirements"
        if name in tallies:
            cases.append(JunitCase(group, name, *_result(tallies[name])))
        elif name in unhosted:
            problem = Problem("error", "unsupported", unhosted[name].partition("\n")[0], unhosted[name])
            cases.append(JunitCase(group, name, problem, ""))
        else:
            cases.append(JunitCase(group, name, Problem("skipped", "not run", "the campaign ended before it"), ""))
    write_whole(path, junit_xml("leade run", cases))


def _result(tallies: list[dict[str, Any]]) -> tuple[Problem | None, str]:
    runs, failed, broken = (sum(tally[name] for tally in tallies) for name in ("runs", "failed", "broken"))
    summary = f"{counted(runs, 'scenario')}: {failed:,} failed, {broken:,} gave no verdict"
    summary = tallies[0]["first"] if runs == 1 else summary
    shown = "\n".join(line for name in ("failures", "errors") for tally in tallies for line in tally[name] or ())
    if failed:
        return Problem("failure", next(tally["kind"] for tally in tallies if tally["kind"]), summary, shown), summary
    return Problem("error", "no verdict", summary, shown) if broken else None, summary
