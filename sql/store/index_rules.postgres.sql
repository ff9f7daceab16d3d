-- Indexes a table of rules for `@>` and `&&` on either side.
CREATE INDEX IF NOT EXISTS {name}_by_item ON {table} USING gin (antecedent, consequent);
