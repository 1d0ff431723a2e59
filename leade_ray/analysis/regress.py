"""Reruns findings, and scenarios near them, against another driver or build."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

from leade_ray.analysis.findings import StoreLike, campaign_store, findings, sentence_of
from leade_ray.analysis.rerun import Rerunner, Result, Setup, require_count
from leade_ray.analysis.variants import variants as variants_of
from leade_ray.errors import InputError
from leade_ray.formats.junit import JunitCase, Problem, junit_xml
from leade_ray.formats.text import write_whole
from leade_ray.scenario.batch import ScenarioBatch
from leade_ray.storage.store import Store

FIXED, FLAKY, FAILING = STATES = ("fixed", "flaky", "failing")
OUTCOMES = ("passed", "same_type", "other_type", "failed_run")
MAX_SHOWN_FAILURES = 5


@dataclass
class Case:
    """One violation type, over all the stores."""

    violation_type: str
    stored: Counter[str] = field(default_factory=Counter)  # runs of the stored scenarios, by outcome
    variants: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)  # the first few, in words
    out: str | None = None  # a scenario that fails
    always_fails: bool = False  # a stored scenario did, in every run
    wavers: bool = False  # one scenario both passed and failed

    @property
    def state(self) -> str:
        return FAILING if self.always_fails else FLAKY if self.wavers else FAILING if self.failures else FIXED

    @property
    def summary(self) -> str:
        stored, near = (f"{runs.total() - runs['passed']} of {runs.total()}" for runs in (self.stored, self.variants))
        return f"{stored} runs of stored scenarios and {near} runs of variants fail"

    def as_json(self) -> dict[str, Any]:
        counts = {name: {key: getattr(self, name)[key] for key in OUTCOMES} for name in ("stored", "variants")}
        described = {"violation_type": self.violation_type, "sentence": sentence_of(self.violation_type)}
        return described | {"state": self.state} | counts | {"failures": self.failures, "out": self.out}

    def as_junit(self) -> JunitCase:
        name, failure = self.violation_type, None
        if self.state != FIXED:
            failure = Problem("failure", self.state, f"{self.state}: {self.summary}", "\n".join(self.failures))
        return JunitCase(name.partition("/")[0], name, failure, f"{sentence_of(name)}\n{self.summary}")


@dataclass(frozen=True)
class Regression:
    cases: list[Case]

    @property
    def counts(self) -> dict[str, int]:
        return {state: sum(case.state == state for case in self.cases) for state in STATES}

    @property
    def passed(self) -> bool:
        return all(case.state == FIXED for case in self.cases)

    def as_json(self) -> dict[str, Any]:
        return {"passed": self.passed, **self.counts, "types": [case.as_json() for case in self.cases]}

    def junit(self) -> bytes:
        return junit_xml("leade regress", [case.as_junit() for case in self.cases])


def regress(
    stores: StoreLike | Sequence[StoreLike], *, examples: int = 3, repeat: int = 2, variants: int = 8,
    junit: str | os.PathLike[str] | None = None, out: str | os.PathLike[str] | None = None,
    progress: Callable[[str], object] = lambda _: None, **setup: Unpack[Setup],
) -> Regression:  # fmt: skip
    """Runs each store's best `examples` of each type `repeat` times, and `variants` scenarios near each.

    `out` is a folder that gets one failing scenario for each type that is not fixed.
    """
    require_count("examples", examples, 1, 10**9)
    require_count("repeat", repeat, 1, 1000)
    require_count("variants", variants, 0, 1000)
    opened = [campaign_store(one) for one in ([stores] if isinstance(stores, Store | str | os.PathLike) else stores)]
    if not opened:
        raise InputError("name at least one store")
    plans = [(Rerunner(store, **setup), findings(store)) for store in opened]
    for rerunner, found in plans:  # before hours are spent on the others
        for finding in found:
            rerunner.require_oracle(finding.violation_type)
    cases: dict[str, Case] = {}
    while plans:
        rerunner, found = plans.pop(0)
        with rerunner:
            chosen = {key: finding for finding in found for key in finding.example_ids[:examples]}
            batches = map(rerunner.recall, rerunner.store.by_map(chosen).values())
            for number, one in enumerate((batch.take([i]) for batch in batches for i in range(len(batch))), 1):
                progress(f"{rerunner.store.folder}: scenario {number:,} of {len(chosen):,}")
                name = chosen[int(one.ids[0])].violation_type
                _try(rerunner, cases.setdefault(name, Case(name)), one, repeat, variants, out)
    regression = Regression(sorted(cases.values(), key=lambda case: (-STATES.index(case.state), case.violation_type)))
    if junit:
        write_whole(Path(junit).expanduser(), regression.junit())
    return regression


def _try(
    rerunner: Rerunner, case: Case, original: ScenarioBatch, repeat: int, variants: int,
    out: str | os.PathLike[str] | None,
) -> None:  # fmt: skip
    """A variant is repeated only if it fails, to tell a driver that dodges from one that is flaky."""
    key = int(original.ids[0])
    batch = ScenarioBatch.concat([original, variants_of(rerunner.terrain, original, variants, key)])
    batch.scenes["scenario_id"] = key
    runs = [[result] for result in rerunner.results(batch)]
    again = [index for index, (first,) in enumerate(runs) if index == 0 or _outcome(case, first) != "passed"]
    for _ in range(repeat - 1):
        for index, result in zip(again, rerunner.results(batch.take(again)), strict=True):
            runs[index].append(result)
    for index, results in enumerate(runs):
        (case.variants if index else case.stored).update(_outcome(case, result) for result in results)
        failures = [result for result in results if _outcome(case, result) != "passed"]
        case.always_fails |= index == 0 and len(failures) == len(results)
        case.wavers |= 0 < len(failures) < len(results)
        if failures and len(case.failures) < MAX_SHOWN_FAILURES:
            which = f"Variant {index} of scenario {key}" if index else f"Scenario {key}"
            case.failures.append(f"{which} of {rerunner.store.folder}: {failures[0]}")
            if out and not case.out:
                path = Path(out).expanduser() / (re.sub(r"\W", "-", case.violation_type) + ".yaml")
                rerunner.save(rerunner.scenario(batch.take([index])), path, case.failures[-1])
                case.out = str(path)


def _outcome(case: Case, result: Result) -> str:
    if result.status != "ok":
        return "failed_run"
    return (
        "passed" if result.finding is None else "same_type" if result.finding == case.violation_type else "other_type"
    )
