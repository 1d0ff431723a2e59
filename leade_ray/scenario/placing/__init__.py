"""Turns a genome into a concrete scenario, timed so that the participants meet the ego."""
