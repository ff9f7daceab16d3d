-- An expression: the column `bits`, in a type that bit_count takes.
CAST(bits AS BIT(64))
