"""One module for each command, with the same names as on the command line."""
