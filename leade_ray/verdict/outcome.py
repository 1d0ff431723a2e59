"""What a run comes to, and the part of that which the search is told."""

from leade_ray.arrays import record

# Measures that do not apply are NaN; `finding` and `nearest_type` are type codes or -1.
_TOLD = {
    "scenario_id": "i8", "min_distance_m": "f8", "destination_distance_m": "f8", "min_ttc_s": "f8",
    "nearest_t_s": "f8", "nearest_lead_s": "f8", "finding": "i8", "nearest_type": "i8",
    "status": "i4", "violation": "i4", "fault": "i4", "nearest_actor": "i4",
}  # fmt: skip
OUTCOME = record(**_TOLD)
VERDICT = record(**_TOLD, event="i8")  # the event that the scenario is filed under, or -1
