"""The functions of `sqlmine`: one for each command, with the same name and options."""
