"""Numba kernels: how they are declared, compiled once, and then loaded without Numba."""
