"""Random numbers and an exponential with no state and no calls, so that loops over points use SIMD."""

from typing import Any

import numpy as np

from leade_ray.compiled import inlined

f4, u8 = np.float32, np.uint64


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))


@inlined
def random_bits(seed: int, index: Any) -> Any:
    """The `index`th output of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = u8(seed) + u8(index + 1) * u8(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> u8(30))) * u8(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> u8(27))) * u8(0x94D049BB133111EB)
    return bits ^ (bits >> u8(31))


@inlined
def uniform(seed: int, index: Any) -> float:
    return (np.int64(random_bits(seed, index) >> u8(12)) + 0.5) / 2.0**52


@inlined
def normal(seed: int, index: Any) -> Any:
    """A sum of four uniform draws, with Cornish and Fisher's correction for its light tails."""
    bits, halves = random_bits(seed, index), u8(0x0000FFFF0000FFFF)
    pairs = (bits & halves) + ((bits >> u8(16)) & halves)
    total = f4(np.int32(pairs + (pairs >> u8(32)))) * f4(3**0.5 / 65535) - f4(2 * 3**0.5)
    return total + f4(0.0125) * total * (total * total - f4(3))


@inlined
def transmission(depth: Any) -> Any:
    """exp(-depth) to about five figures, as the 64th power of a short series."""
    y = min(f4(depth), f4(60)) * f4(1 / 64)
    share = f4(1) / (f4(1) + y * (f4(1) + y * (f4(1 / 2) + y * (f4(1 / 6) + y * (f4(1 / 24) + y * f4(1 / 120))))))
    for _ in range(6):
        share *= share
    return share
