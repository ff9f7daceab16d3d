-- Reads one cell as text. Gives its item or NULL: the name of a one-hot column, `name=value` for
-- an attribute, or else the cell itself.
CASE WHEN {cell} IN ('0', 'false') THEN NULL  -- if flag
     WHEN {cell} IN ('1', 'true') OR lower({cell}) ~ {yes} THEN {name}  -- if flag
     WHEN lower({cell}) !~ {no} THEN {name} END  -- if flag
{name} || '=' || nullif(nullif({cell}, ''), '?')  -- if attribute and not flag
{cell}  -- if not attribute
