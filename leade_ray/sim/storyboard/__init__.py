"""Plays a storyboard. Compiled code moves its entities and reads its gauges; Python acts when one changes."""
