"""Validated settings: one vocabulary for the command line, the API and job files."""

from dataclasses import fields

from sqlmine.options.settings import Options, flag

__all__ = ["Options", "deciding_options", "flag"]


def deciding_options() -> list[str]:
    """The names of those that decide what is found in given rows."""
    sections = ("source", "results", "resources")
    names = [each.name for each in fields(Options) if each.metadata["section"] not in sections]
    return [*names, "max_basket_size", "where"]
