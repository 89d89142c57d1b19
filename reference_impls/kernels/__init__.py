"""Turns plain Python functions into CPU and CUDA kernels."""
