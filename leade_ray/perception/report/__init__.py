"""The HTML report of a perception test."""
