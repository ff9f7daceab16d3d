-- An expression: a list as one text. `spelt` is the text of one `item`.
array_to_string(ARRAY(SELECT {spelt} FROM unnest({items}) AS item), ', ')
