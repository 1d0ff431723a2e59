"""The reference driver: a modular stack of perception, prediction, routing, planning and control. It is not Apollo."""
