-- Reads one CSV source as text. Gives, for each checked column, a value that its guessed type
-- would spoil, or NULL. A check is an aggregate, from respelled.sql or merged.sql.
SELECT {checks} FROM {reader};
