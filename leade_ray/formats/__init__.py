"""The files in which users keep requirements and scenarios."""
