"""Medians, spread and tests over a comparison's seeds. A measure that a run never reached is infinite."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import mannwhitneyu


def spread(values: Sequence[float]) -> dict[str, float | None]:
    """None stands for never, which JSON has no number for."""
    names = {"min": 0.0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1.0}
    return {name: finite(quantile(values, share)) for name, share in names.items()}


def quantile(values: Sequence[float], share: float) -> float:
    """Linear interpolation, which NumPy turns into NaN next to an infinity."""
    ordered, place = sorted(values), share * (len(values) - 1)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return low if low == high else low + (high - low) * (place % 1)


def contrast(first: Sequence[float], other: Sequence[float]) -> dict[str, float]:
    """The two-sided Mann-Whitney p, and Vargha and Delaney's A12: how often `first` is the larger, ties halved."""
    result = mannwhitneyu(first, other)
    return {"p": float(np.nan_to_num(result.pvalue, nan=1.0)), "a12": float(result.statistic) / len(first) / len(other)}


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
