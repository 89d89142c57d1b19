"""The few types that the harness and a backend's worker share.

This package runs in the user's environment too: standard library and NumPy 1.23+, Python 3.10+.
"""
