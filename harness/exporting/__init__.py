"""Standalone unit tests, made from an op's cases."""
