-- Reads and writes no table. Sets how this session spells values, whatever the role's defaults
-- are, so that COPY's text and quoted constants always mean the same.
SET standard_conforming_strings = on;
SET datestyle = ISO;
SET bytea_output = hex;
SET extra_float_digits = 3;
SET default_transaction_isolation = 'read committed';
-- A session waits, idle, for as long as mining takes.
SET idle_in_transaction_session_timeout = 0;
SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout';
