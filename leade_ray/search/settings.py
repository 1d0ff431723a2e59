"""What a user may set about the search. All of it is part of a campaign's identity."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from leade_ray.settings import Settings

AlgorithmName = Literal["leade", "random", "av-fuzzer", "mosat", "behavexplor", "leade-published"]
ALGORITHMS: tuple[str, ...] = get_args(AlgorithmName)[:5]  # those that a comparison runs by default
Mechanism = Literal[
    "harsh-seeds", "crowding", "near-misses", "rarity", "niches", "allocation", "bystanders", "site-moves",
    "class-change", "worsening", "echoes",
]  # fmt: skip
MECHANISMS: tuple[str, ...] = get_args(Mechanism)


def _folded(name: Any) -> Any:
    return name.strip().lower().replace("_", "-") if isinstance(name, str) else name


def _as_range(value: Any) -> Any:
    return (value, value) if isinstance(value, int) else value


class SearchSettings(Settings):
    algorithm: Annotated[AlgorithmName, BeforeValidator(_folded)] = "leade"
    window: int = Field(512, ge=1, le=2**20, description="How many scenarios may be in flight.")
    extra_participants: int = Field(3, ge=0, le=16, description="How many may be added to a requirement's own.")
    offspring: int = Field(16, ge=1, le=256, description="Scenarios in a generation, roughly.")
    first_generation: int = Field(4, ge=1, description="Scenarios of each population that all algorithms share.")
    crossover_gate: float = Field(0.7, ge=0, le=1, description="A pair crosses if its PC reaches this.")
    mutation_gate: float = Field(0.3, ge=0, le=1, description="An individual mutates if its PM reaches this.")
    elite: Annotated[tuple[int, int], BeforeValidator(_as_range)] = Field(
        (4, 8), description="The range from which k, the number of survivors, is drawn in every generation."
    )
    stagnation: int = Field(3, ge=0, description="Generations without progress before reseeding; 0 for never.")
    without: tuple[Mechanism, ...] = Field((), description="Parts of `leade` to switch off, for ablation.")

    @property
    def needs_feedback(self) -> bool:
        """Whether rigs must work out `verdict.feedback`, which only the baselines read."""
        return self.algorithm in ("av-fuzzer", "mosat", "behavexplor")

    @model_validator(mode="after")
    def _elite_is_a_range(self) -> Self:
        if not 1 <= self.elite[0] <= self.elite[1] <= 256:
            raise ValueError(f"elite is [low, high] with 1 <= low <= high <= 256, not {list(self.elite)}")
        return self
