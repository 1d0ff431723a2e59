"""All Ray code."""
