"""AVUnit, the scenario and assertion language of the LEADE paper. docs/avunit.md says how it is read."""
