-- Reads a list of text. Gives it without NULLs and empty text.
array_remove(array_remove({items}, NULL), '');
