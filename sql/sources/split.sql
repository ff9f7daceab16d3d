-- Reads text, or a list of it. Gives the trimmed pieces between its separators.
regexp_split_to_array(trim(
    array_to_string({cells}, {mark})  -- if lists
    {cells}  -- if not lists
), {pattern})
