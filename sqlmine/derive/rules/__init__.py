"""Association rules from staged itemsets, with exact subset counts for every target."""

from sqlmine.derive.rules.derive import derive_rules

__all__ = ["derive_rules"]
