"""Crash records in, scenarios that reproduce them out."""
