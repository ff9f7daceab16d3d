-- An expression: the hash of key.sql, whatever the database's encoding.
md5(convert_to(concat_ws(',;', {texts}), 'UTF8'))
