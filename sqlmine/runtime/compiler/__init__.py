"""Compiles kernels to object files. It is a program of its own, and the only user of Numba."""
