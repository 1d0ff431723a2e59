"""Crash narratives in, validated crash records out."""
