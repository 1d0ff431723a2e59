"""The ego's size and limits."""

from typing import NamedTuple, Self

from pydantic import Field, model_validator

from leade_ray.settings import Settings

LONGEST_DELAY_S = 1.0
SENSOR_RANGE_M = 120.0


class Chassis(NamedTuple):
    """`Vehicle`, for compiled code."""

    length_m: float
    width_m: float
    wheelbase_m: float
    rear_overhang_m: float
    max_accel_mps2: float
    max_decel_mps2: float
    max_steer_rad: float
    max_steer_rate_radps: float
    actuator_delay_s: float
    sensor_range_m: float
    sensor_latency_s: float


class Vehicle(Settings):
    """The defaults are Apollo's Lincoln MKZ. The delays and the range are ours."""

    length_m: float = Field(4.933, ge=1, le=20)
    width_m: float = Field(2.11, ge=0.5, le=3)
    wheelbase_m: float = Field(2.8448, ge=0.5)
    rear_overhang_m: float = Field(1.043, ge=0, description="From the rear axle to the rear bumper.")
    max_accel_mps2: float = Field(2.0, ge=0.5, le=12)
    max_decel_mps2: float = Field(6.0, ge=1, le=12)
    max_steer_rad: float = Field(0.5127, gt=0, le=1.2)
    max_steer_rate_radps: float = Field(0.6, gt=0)
    actuator_delay_s: float = Field(0.15, ge=0, le=LONGEST_DELAY_S)
    sensor_range_m: float = Field(SENSOR_RANGE_M, ge=5, le=1000, description="On a clear day.")
    sensor_latency_s: float = Field(0.2, ge=0, le=LONGEST_DELAY_S)
    careful_reaction_s: float = Field(
        1.15, ge=0, le=10, description="Fault is judged against UN R157's careful driver."
    )
    careful_decel_mps2: float = Field(7.6, ge=1, le=12)

    @model_validator(mode="after")
    def _axles_fit(self) -> Self:
        if self.wheelbase_m + self.rear_overhang_m > self.length_m:
            raise ValueError("wheelbase_m and rear_overhang_m together exceed length_m")
        return self

    @property
    def chassis(self) -> Chassis:
        return Chassis(*(float(getattr(self, name)) for name in Chassis._fields))
