"""Putting every value of a narrow float dtype through an op."""
