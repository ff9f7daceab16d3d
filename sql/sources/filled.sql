-- Reads a list of text. Gives it without NULLs and empty text.
list_filter({items}, lambda item: item <> '');
