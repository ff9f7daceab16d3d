"""The command that compiles ahead of the first run."""

import sqlmine
from sqlmine.cli.arguments import command
from sqlmine.cli.terminal import say


@command("compile every kernel now, as when building an image", "sqlmine compile")
def compile() -> None:
    say(f"Every kernel is compiled, in {sqlmine.compile()}.")
