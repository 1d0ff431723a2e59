"""The town and the requirement library that ship in the package."""

from pathlib import Path

TOWN = Path(__file__).with_name("town.xodr")
LIBRARY = Path(__file__).with_name("library.yaml")
