import math

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.spatial import cKDTree

from leade_ray.perception.files.clouds import read_cloud
from leade_ray.perception.lirtest import WEATHER
from leade_ray.perception.weather import physical
from leade_ray.perception.weather.neighbours import PointGrid
from tests.perception import plain_weather

LEVELS = {"rain": 6, "snow": 8, "fog": 3, "physical_rain": 10.0, "physical_snow": 2.4, "physical_fog": 100.0}


def rng(seed=0):
    return np.random.default_rng(seed)


def ranges(points):
    return np.linalg.norm(points[:, :3], axis=1)


def wall(range_m, reflectivity, count=40_000):
    return np.tile(np.float32([range_m, 0, 0, reflectivity]), (count, 1))


@pytest.fixture(scope="module")
def sweep(kitti):
    return read_cloud(kitti / "training/velodyne/000001.bin")[::3].copy()


@pytest.mark.parametrize("name", LEVELS)
def test_each_operator_has_the_distribution_of_its_plain_reference(sweep, name):
    ours, plain = (
        np.concatenate([operator(sweep, LEVELS[name], rng(seed)) for seed in range(2)])
        for operator in (WEATHER[name], getattr(plain_weather, name))
    )
    assert len(ours) == pytest.approx(len(plain), rel=1e-3)
    for column in range(4):
        assert stats.ks_2samp(ours[:, column], plain[:, column]).statistic < 0.015
    if name in ("snow", "fog"):  # the clutter alone, which comes last
        ours, plain = (one.reshape(2, -1, 4)[:, len(sweep) :].reshape(-1, 4) for one in (ours, plain))
        for column in range(4):
            assert stats.ks_2samp(ours[:, column], plain[:, column]).statistic < 0.06


@pytest.mark.parametrize("name", ["physical_rain", "physical_snow"])
def test_drawing_only_the_nearest_particles_gives_the_same_false_echoes(name):
    target = wall(12, 0.02, 100_000)
    ours, plain = WEATHER[name](target, LEVELS[name], rng()), getattr(plain_weather, name)(target, LEVELS[name], rng())
    ours, plain = ours[ours[:, 0] < 11], plain[plain[:, 0] < 11]
    assert len(plain) > 300
    assert abs(len(ours) - len(plain)) < 4 * math.sqrt(2 * len(plain))
    assert min(stats.ks_2samp(ours[:, column], plain[:, column]).pvalue for column in (0, 3)) > 0.001


@pytest.mark.parametrize("name", LEVELS)
def test_zero_weather_is_the_identity_and_all_weather_is_seeded(sweep, name):
    sweep = sweep.copy()
    sweep[::5, 3] = 0
    untouched = sweep.copy()
    assert np.array_equal(WEATHER[name](sweep, math.inf if name == "physical_fog" else 0, rng()), untouched)
    first, again, other = (WEATHER[name](sweep, LEVELS[name], rng(seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert np.array_equal(sweep, untouched)


@pytest.mark.parametrize("name", LEVELS)
@pytest.mark.parametrize("points", [[[0, 0, 0, 0]], [[5, 0, -2, 1], [6, 1, -2, 0.5]], [[4000, -4000, 900, 1]] * 9])
def test_odd_clouds_stay_finite(name, points):
    assert np.isfinite(WEATHER[name](np.float32(points), LEVELS[name], rng())).all()


def test_rain_keeps_an_exact_share_with_no_duplicate():
    points = wall(10, 0.5, 1000)
    points[:, 1] = np.arange(1000) / 1000
    wet = WEATHER["rain"](points, 4, rng())
    assert len(np.unique(wet[:, 1])) == len(wet) == 800
    np.testing.assert_allclose(wet[:, 3], 0.5 * np.exp(-0.02 * 8**0.6 * ranges(wet)), rtol=1e-4)


def test_clutter_takes_the_mean_of_the_five_nearest_points(sweep):
    spots = rng().uniform([-120, -120, 0, 0], [120, 120, 3, 0], (400, 4)).astype(np.float32)
    PointGrid(sweep).lend_intensities(spots, 0.01)
    np.testing.assert_allclose(
        spots[:, 3], sweep[cKDTree(sweep[:, :3]).query(spots[:, :3], 5)[1], 3].mean(axis=1), 1e-5
    )


@pytest.mark.parametrize(
    "particles, intercept, slope, index, quoted",
    [
        (physical.raindrops(10), 8000, 4.1 * 10**-0.21, 1.328, 1.56e-3),
        (physical.snowflakes(1), 7600, 2.55, 1.3031, 1.44e-3),
    ],
)
def test_extinction_is_the_integral_over_the_published_sizes(particles, intercept, slope, index, quoted):
    diameters_mm = np.linspace(1e-4, 15, 400_000)
    phase = 2 * math.pi * diameters_mm / 905e-6 * (index - 1)
    efficiency = 2 - 4 * np.sin(phase) / phase + 4 * (1 - np.cos(phase)) / phase**2  # van de Hulst's, for large spheres
    areas = 1e-6 * math.pi / 4 * diameters_mm**2 * efficiency * intercept * np.exp(-slope * diameters_mm)
    assert particles.extinction_per_m == pytest.approx(integrate.trapezoid(areas, diameters_mm), rel=1e-3)
    assert particles.extinction_per_m == pytest.approx(quoted, rel=5e-3)


def test_fog_dims_blurs_and_hides_as_published():
    seen = physical.fog(wall(40, 0.5), 200, rng())
    share = math.exp(-2 * 2.996 / 200 * 40)
    sigma_m = 0.09 / math.sqrt(2 * (0.5 * share / 40**2) / (0.9 / 200**2))
    np.testing.assert_allclose(seen[:, 3], 0.5 * share, rtol=1e-4)
    assert stats.kstest(seen[:, 0], "norm", (40, sigma_m)).statistic < 0.008
    # 0.5 exp(-0.02996 d) / d^2 meets the floor of 2.25e-5 at 60.4 m.
    assert [len(physical.fog(wall(range_m, 0.5, 1), 200, rng())) for range_m in (60.2, 60.6)] == [1, 0]
