-- An expression: a list as one text. `spelt` is the text of one `item`.
array_to_string([{spelt} FOR item IN {items}], ', ')
