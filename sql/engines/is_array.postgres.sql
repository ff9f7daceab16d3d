-- Reads the catalog: whether a type that the driver does not know, such as an enum's, is an array.
SELECT typcategory = 'A' FROM pg_type WHERE oid = $type;
