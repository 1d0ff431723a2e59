"""ASAM OpenDRIVE, versions 1.4 to 1.8."""

from leade_ray.roads.opendrive.reader import read_opendrive

__all__ = ["read_opendrive"]
