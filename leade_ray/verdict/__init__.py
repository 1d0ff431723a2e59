"""Oracles, fault and violation types: functions of a trace and a map."""
