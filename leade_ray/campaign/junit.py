"""A campaign as JUnit: one case for each scenario file, report or requirement."""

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
    GROUP BY requirement
"""


def write_junit(store: Store, path: Path) -> None:
    """What could not be read, or gave no verdict, is an error: it must not pass for a success."""
    tallies = {row["requirement"]: row for row in store.query(_TALLIES).to_pylist()}
    is_library, unhosted = "families" in store.manifest, store.manifest["unhosted"]
    cases = []
    for label in sorted(requirement.label for requirement in store.requirements):
        group = ".".join(PurePosixPath(label).parent.parts) or "scenarios" if is_library else "requirements"
        if label in tallies:
            cases.append(JunitCase(group, label, *_result(tallies[label])))
        elif label in unhosted:
            cases.append(JunitCase(group, label, Problem("error", "unsupported", unhosted[label]), ""))
        else:
            cases.append(JunitCase(group, label, Problem("skipped", "not run", "the campaign ended before it"), ""))
    write_whole(path, junit_xml("leade run", cases))


def _result(tally: dict[str, Any]) -> tuple[Problem | None, str]:
    summary = f"{counted(tally['runs'], 'scenario')}: {tally['failed']:,} failed, {tally['broken']:,} gave no verdict"
    summary = tally["first"] if tally["runs"] == 1 else summary
    if tally["failed"]:
        return Problem("failure", tally["kind"], summary, "\n".join(tally["failures"])), summary
    if tally["broken"]:
        return Problem("error", "no verdict", summary, "\n".join(tally["errors"])), summary
    return None, summary
