"""Scenario files and folders of them, as families."""
