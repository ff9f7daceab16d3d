-- Reads:  a level's extensions and some of its children.
-- Writes: the items that may be inserted under each child: those still frequent under its parent.
SELECT children.prefix, item, extensions.penalty
FROM {children} AS children
JOIN {extensions} AS extensions ON extensions.prefix = parent
WHERE extensions.penalty > 0 AND NOT extensions.perfect
  AND item <> lead  -- if maximal
  AND item > lead  -- if not maximal
