-- Drops the temporary tables of the other steps, so that the connection can count again.
DROP TABLE IF EXISTS {temporary}.sqlmine_count_items;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_members;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_lines;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_bitmaps;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_words;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_groups;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_ranked;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_itemsets;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_pairs;
DROP TABLE IF EXISTS {temporary}.sqlmine_count_matches;
