-- Reads seconds since 1970. Gives whole microseconds, or NULL past the year 5000, where a number
-- is surely in another unit.
CASE WHEN abs({seconds}) < 1e11 THEN CAST(round(({seconds}) * 1000000) AS bigint) END;
