"""One step of the built-in world: dynamics, traffic, signals and sensing."""
