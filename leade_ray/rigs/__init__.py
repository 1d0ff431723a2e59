"""Scenarios in, traces out."""
