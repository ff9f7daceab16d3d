-- Reads: a result's groups. Writes nothing.
SELECT {groups} baskets FROM groups
