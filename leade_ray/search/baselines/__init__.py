"""The published fuzzers that LEADE is compared with, on the shared genome. docs/search.md lists the departures."""
