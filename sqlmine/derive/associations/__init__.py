"""Telling real associations and contrasts from chance. docs/associations.md explains the test."""

from sqlmine.derive.associations.associations import find_associations
from sqlmine.derive.associations.contrasts import find_contrasts

__all__ = ["find_associations", "find_contrasts"]
