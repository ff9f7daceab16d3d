-- Reads the copy of the source, twice, and sqlmine_members.
-- Writes sqlmine_faded_lines: the members of those baskets that hold a faded item. Such items are
-- infrequent, so the table is small. A member belongs to one group, so groups can be forgotten.
CREATE TEMPORARY TABLE sqlmine_faded_baskets AS
SELECT row_number() OVER () AS basket, holders.*
FROM (
    SELECT DISTINCT group_id, {keys}
    FROM (SELECT {groups} {keys}, {item} AS item FROM ({source}) AS source) AS line
    JOIN (SELECT * FROM sqlmine_members WHERE faded) AS member
        ON member.item = CAST(line.item AS {item_type}) {same_group}
) AS holders;

ANALYZE sqlmine_faded_baskets;

CREATE TEMPORARY TABLE sqlmine_faded_lines AS
SELECT basket AS basket_0, member.member AS item, weight
FROM (
    SELECT {groups} basket, group_id, {weight} AS weight, {item} AS item
    FROM ({source}) AS source
    JOIN sqlmine_faded_baskets USING ({keys})
) AS line
JOIN sqlmine_members AS member
    ON member.item = CAST(line.item AS {item_type}) AND member.group_id = line.group_id
    {same_group};

ANALYZE sqlmine_faded_lines;
