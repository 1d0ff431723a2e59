"""FuzzScene's mutants: edits of an OpenSCENARIO tree that keep to its grammar."""
