"""The measured ratios as bars, each with its target."""

from matplotlib.figure import Figure


def plot_ratios(results, path):
    figure = Figure(figsize=(9, 1.1 + 0.3 * len(results)), layout="constrained")
    axes = figure.subplots()
    places, ratios = range(len(results)), [result["ratio"] for result in results]
    targets = [result["target"] for result in results]
    colours = ["#0072b2" if r >= t else "#e69f00" for r, t in zip(ratios, targets, strict=True)]
    axes.barh(places, ratios, color=colours)
    axes.scatter(targets, places, marker="|", s=260, color="black", zorder=3)
    for place, result in zip(places, results, strict=True):
        end = max(result["ratio"], result["target"])
        axes.text(end, place, f"  {result['ratio']:,.2f}× {result['peer']}", va="center")
    axes.set_yticks(places, [result["work"] for result in results])
    axes.set(xlim=(0, 1.45 * max(ratios + targets)), ylim=(len(results) - 0.4, -0.6))
    axes.set_xlabel("times as fast as the fastest peer; the black mark is the target")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)
