"""Labelled point clouds from the traces in a store."""
