"""Validated settings: one vocabulary for the command line, the API and job files."""

from sqlmine.options.settings import Options, flag

__all__ = ["Options", "flag"]
