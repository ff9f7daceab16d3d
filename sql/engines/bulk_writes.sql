-- Reads and writes no table. Sets DuckDB up to write large results in little memory: each row
-- group goes to disk as soon as it is full, in any order. FSST would hold a sample of a row
-- group's text that cannot spill, and items repeat so much that a dictionary beats it anyway.
SET preserve_insertion_order = false;
SET write_buffer_row_group_count = 1;
SET disabled_compression_methods = 'fsst';
