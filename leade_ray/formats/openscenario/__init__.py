"""OpenSCENARIO XML 1.0 to 1.3, in and out. docs/openscenario.md says what is supported."""

from leade_ray.formats.openscenario.files import Files, kind_of, load_xml
from leade_ray.formats.openscenario.nodes import ConstraintError
from leade_ray.formats.openscenario.reader import Survey, meets_constraints, read_openscenario, survey
from leade_ray.formats.openscenario.variation import Dimension, Variation, read_variation

__all__ = [
    "ConstraintError", "Dimension", "Files", "Survey", "Variation", "kind_of", "load_xml", "meets_constraints",
    "read_openscenario", "read_variation", "survey",
]  # fmt: skip
