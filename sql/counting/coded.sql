-- Reads the source and sqlmine_count_items.
-- Gives each line that has a key with its item's code, which is NULL if the item is not wanted.
SELECT {groups} {source_keys}, weight, wanted.code
FROM (
    SELECT {groups} {source_keys}, {weight} AS weight, {item} AS item
    FROM (SELECT {row_number} source.* FROM ({source}) AS source) AS keyed
    WHERE {has_key}
) AS flat
LEFT JOIN sqlmine_count_items AS wanted ON wanted.item = CAST(flat.item AS {item_type})
