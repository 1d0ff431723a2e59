"""The particle model that CooTest uses (LISA; Kilic et al., 2021), for a 905 nm sensor's strongest echo."""

import math
from typing import Any, NamedTuple

import numpy as np

from leade_ray.compiled import inlined, inner, kernel
from leade_ray.perception.weather.arithmetic import f4, normal, seed_from, transmission, u8, uniform

MIN_RANGE_M, MAX_RANGE_M, RANGE_ACCURACY_M = 1.5, 200.0, 0.09
BEAM_WIDTH_PER_M = math.tan(0.003)
FLOOR = 0.9 / MAX_RANGE_M**2  # the weakest echo that is detected
SMALLEST_MM = 0.05
# Real sweeps hold points of intensity 0, which the model would delete in clear air. Each was detected, so it is given
# at least this reflectivity, and an echo of at least this many times the floor.
LEAST_REFLECTIVITY, LEAST_MARGIN = 0.01, 2.0
LARGEST_IN_MEANS = 20.0  # one particle in 500 million is larger


class Particles(NamedTuple):
    """N(D) = intercept * exp(-slope * D) in each cubic metre and millimetre of diameter."""

    intercept: float
    slope_per_mm: float
    refractive_index: float

    @property
    def extinction_per_m(self) -> float:
        """The integral of pi/4 D^2 Qext N(D). Mie's Qext is 2 for particles so much larger than the wavelength."""
        return math.pi * 1e-6 * self.intercept / self.slope_per_mm**3


def raindrops(rate_mm_h: float) -> Particles:
    return Particles(8000.0, 4.1 * rate_mm_h**-0.21, 1.328)  # Marshall and Palmer


def snowflakes(water_mm_h: float) -> Particles:
    return Particles(7600 * water_mm_h**-0.87, 2.55 * water_mm_h**-0.48, 1.3031)  # Gunn and Marshall


def fog_extinction_per_m(visibility_m: float) -> float:
    return 2.996 / visibility_m  # Koschmieder, at a contrast of 5%


def rain(points: Any, rate_mm_h: float, rng: np.random.Generator) -> Any:
    return _through(points, raindrops(rate_mm_h), rng) if rate_mm_h else points


def snow(points: Any, water_mm_h: float, rng: np.random.Generator) -> Any:
    return _through(points, snowflakes(water_mm_h), rng) if water_mm_h else points


def fog(points: Any, visibility_m: float, rng: np.random.Generator) -> Any:
    if visibility_m == math.inf:
        return points
    return _detected(*_echoes(points, fog_extinction_per_m(visibility_m), rng))


def _through(points: Any, particles: Particles, rng: np.random.Generator) -> Any:
    seen, powers = _echoes(points, particles.extinction_per_m, rng)
    _scatter(points, particles, particles.extinction_per_m, seed_from(rng), seen, powers)
    return _detected(seen, powers)


def _echoes(points: Any, extinction_per_m: float, rng: np.random.Generator) -> tuple[Any, Any]:
    seen, powers = np.empty_like(points), np.empty(len(points), f4)
    _fade(points.ravel(), f4(extinction_per_m), seed_from(rng), seen.ravel(), powers)
    return seen, powers


def _detected(seen: Any, powers: Any) -> Any:
    return seen[: _compact(seen.view(np.complex128).ravel(), powers)]


@kernel
def _fade(values: Any, extinction_per_m: Any, seed: int, seen: Any, powers: Any) -> None:
    for i in range(len(powers)):
        x, y, z, reflectivity = values[4 * i], values[4 * i + 1], values[4 * i + 2], values[4 * i + 3]
        range_m: Any = max(math.sqrt(x * x + y * y + z * z), f4(MIN_RANGE_M))
        share, per_m = transmission(f4(2) * extinction_per_m * range_m), f4(1) / range_m
        power = max(max(reflectivity, f4(LEAST_REFLECTIVITY)) * per_m * per_m, f4(LEAST_MARGIN * FLOOR)) * share
        noise_m = f4(RANGE_ACCURACY_M * (FLOOR / 2) ** 0.5) / math.sqrt(power) * normal(seed, i)
        stretch = f4(1) + noise_m * per_m
        seen[4 * i], seen[4 * i + 1], seen[4 * i + 2] = x * stretch, y * stretch, z * stretch
        seen[4 * i + 3], powers[i] = reflectivity * share, power


@inlined
def _cone_m3(length_m: float) -> float:
    return math.pi / 12 * BEAM_WIDTH_PER_M**2 * length_m**3


@inner
def _strongest(
    particles: Particles, extinction_per_m: float, fresnel: float, count: int, range_m: float, reach_m: float, seed: int
) -> tuple[float, float]:
    """The power and range of the best echo from a beam's particles, drawn nearest first as far as `reach_m`."""
    best, best_m, beyond = 0.0, 0.0, 1.0
    for k in range(count):
        beyond *= (1 - uniform(seed, 2 * k + 1)) ** (1 / (count - k))  # the share of the cone past this particle
        at_m = range_m * np.cbrt(1 - beyond)
        if at_m > reach_m:
            break
        if at_m >= MIN_RANGE_M:
            size_mm = SMALLEST_MM - math.log(uniform(seed, 2 * k + 2)) / particles.slope_per_mm
            filled = min(size_mm / (1000 * BEAM_WIDTH_PER_M * at_m), 1.0) ** 2
            power = fresnel * math.exp(-2 * extinction_per_m * at_m) * filled / at_m**2
            if power > best:
                best, best_m = power, at_m
    return best, best_m


@kernel
def _scatter(points: Any, particles: Particles, extinction_per_m: float, seed: int, seen: Any, powers: Any) -> None:
    """A beam holds up to thousands of particles. Only the nearest few could beat its target, and are drawn."""
    fresnel = ((particles.refractive_index - 1) / (particles.refractive_index + 1)) ** 2
    per_m3 = particles.intercept * math.exp(-SMALLEST_MM * particles.slope_per_mm) / particles.slope_per_mm
    filled_to_m = (SMALLEST_MM + LARGEST_IN_MEANS / particles.slope_per_mm) / (1000 * BEAM_WIDTH_PER_M)
    for i in range(len(points)):
        range_m = math.sqrt(points[i, 0] ** 2 + points[i, 1] ** 2 + points[i, 2] ** 2)
        to_beat, own_seed = max(powers[i], FLOOR), seed + (i << 32)
        unhindered_m = math.sqrt(fresnel / to_beat)
        reach_m = min(unhindered_m, math.sqrt(unhindered_m * filled_to_m), range_m)
        if reach_m <= MIN_RANGE_M:
            continue
        count = int(_cone_m3(range_m) * per_m3 + uniform(own_seed, 0))
        if uniform(own_seed, 1) > count * (reach_m / range_m) ** 3:  # then even the nearest is out of reach
            continue
        power, at_m = _strongest(particles, extinction_per_m, fresnel, count, range_m, reach_m, own_seed)
        if power > to_beat:
            for c in range(3):
                seen[i, c] = points[i, c] * at_m / range_m
            seen[i, 3], powers[i] = power * at_m**2, power


@kernel
def _compact(points: Any, powers: Any) -> int:
    kept = u8(0)
    for i in range(len(points)):
        points[kept] = points[i]
        kept += u8(powers[i] >= f4(FLOOR))
    return int(kept)
