"""How a run tells where it is."""


class Progress:
    """Silent by itself; the command line and jobs override it. Any thread may call it."""

    def phase(self, name: str, total: float | None = None) -> None:
        """A phase begins, and the one before it ends. `total` is None if unknown."""

    def advance(self, amount: float) -> None:
        """This much more of the phase's total is done."""

    def note(self, message: str) -> None:
        """Something that the user should know while waiting."""
