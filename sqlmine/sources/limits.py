"""The stated limits on input. Each lies well above real data."""

from sqlmine.options.values import MIB

LONGEST_LINE = 4 * MIB  # characters, also of a quoted field that spans lines
LONGEST_BASKET = 1_000_000  # items in one line or list
MOST_WINDOWS = 10_000  # that one event falls in
MOST_COLUMNS = 100_000  # of a text file with a header
