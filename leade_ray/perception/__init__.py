"""Metamorphic tests of LiDAR and cooperative perception."""
