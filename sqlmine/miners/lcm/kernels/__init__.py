"""The depth-first search, compiled by Numba. Start with frames.py, then search.py."""
