"""A storyboard with its parameters, catalogs and map positions resolved."""

from leade_ray.settings import Settings


class Storyboard(Settings):
    pass
