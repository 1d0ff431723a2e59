"""Storyboards: participants that act when triggers fire, as OpenSCENARIO has them."""
