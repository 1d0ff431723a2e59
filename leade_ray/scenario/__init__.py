"""Abstract and concrete scenarios, their generation, and the trace of a run."""
