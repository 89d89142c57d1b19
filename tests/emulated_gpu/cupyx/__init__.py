"""Stands in for the package that CuPy installs beside itself."""
