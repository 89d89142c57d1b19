"""Adapters for the frameworks under test, and the worker process that hosts one.

This package runs in the user's environment: standard library and NumPy 1.23+, Python 3.10+.
docs/adapters.md says how to write an adapter, with what `api` holds.
"""
