"""The look that every plot shares."""

from pathlib import Path

COLOURS = ("#0072b2", "#e69f00", "#009e73")


def figure(width: float, height: float):
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update(
        {
            "font.size": 9,
            "font.sans-serif": ["DejaVu Sans", "Verdana"],
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.axisbelow": True,
            "grid.color": "#e4e4e4",
            "legend.frameon": False,
            "svg.fonttype": "none",
            "svg.hashsalt": "sqlmine",  # so that the same figures give the same file
        }
    )
    return Figure(figsize=(width, height), layout="constrained")


def save(drawn, path: Path | str) -> None:
    metadata = {"Date": None, "Creator": None} if Path(path).suffix == ".svg" else None
    drawn.savefig(path, facecolor="white", metadata=metadata)
    print(f"\nWrote {path}")
