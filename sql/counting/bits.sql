-- An expression: the column `bits`, in a type that bit_count takes.
bits
