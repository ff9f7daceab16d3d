-- Reads one cell as text. Gives its item or NULL: the name of a one-hot column, or `name=value`
-- for an attribute.
CASE WHEN {cell} IN ('0', 'false') THEN NULL  -- if flag
     WHEN {cell} IN ('1', 'true') OR lower({cell}) ~ {yes} THEN {name}  -- if flag
     WHEN lower({cell}) !~ {no} THEN {name} END  -- if flag
{name} || '=' || nullif(nullif({cell}, ''), '?')  -- if not flag
