-- Reads: the rows of analysis/related.sql for every item. Writes nothing.
-- Gives each item its first partner before any gets a second. The score compares all the pairs.
SELECT {groups} item, sqlmine_other, count, confidence, lift, sqlmine_strength, sqlmine_rank,
    -row_number() OVER (ORDER BY {ranking}, count DESC, item, sqlmine_other) AS sqlmine_score
FROM ({partners}) AS partners
ORDER BY sqlmine_rank, sqlmine_score DESC
LIMIT {most}
