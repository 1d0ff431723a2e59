"""What a run comes to, and the part of that which the search is told."""

from leade_ray.arrays import record

# Measures that do not apply are NaN; `finding` and `nearest_type` are type codes or -1.
_TOLD = {
    "scenario_id": "i8", "min_distance_m": "f8", "destination_distance_m": "f8", "min_ttc_s": "f8",
    "nearest_t_s": "f8", "finding": "i8", "nearest_type": "i8",
    "status": "i4", "violation": "i4", "fault": "i4", "nearest_actor": "i4",
}  # fmt: skip
LOG_SAMPLES = 64
FEEDBACK = record(
    centre_gap_m="f4", safety_potential_m="f4",  # AV-Fuzzer: the least of each
    ettc_s="f4", jerk_variance="f4", deviation_variance="f4",  # MOSAT
    centre_line_m="f4", kerb_m="f4",  # BehAVExplor: the ego's least margins, and a log of its motion
    log_count="i4", speed_log=("u1", LOG_SAMPLES), heading_log=("i1", LOG_SAMPLES),
)  # fmt: skip
OUTCOME = record(**_TOLD, feedback=FEEDBACK)  # zeros unless the search asks for it
VERDICT = record(**_TOLD, event="i8")  # the event that the scenario is filed under, or -1
