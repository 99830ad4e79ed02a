"""Where the demos put their plots."""

from pathlib import Path

from matplotlib.figure import Figure


def new_figure(columns=1):
    figure = Figure(figsize=(5.2 * columns, 4), layout="constrained")
    return figure, figure.subplots(1, columns)


def save(figure, name):
    Path("out").mkdir(exist_ok=True)
    figure.savefig(f"out/{name}.png", dpi=130)
    print(f"Wrote out/{name}.png")
