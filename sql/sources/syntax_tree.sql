-- Reads the text of a SELECT. Gives its syntax tree as JSON.
SELECT json_serialize_sql({query});
