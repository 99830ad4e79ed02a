"""The network view: neurons in columns, as in a textbook, with a and δ at each.

>>> import nn
>>> explanation = nn.explain(nn.MLP(2, [3, 1], seed=0), [1, 2], 0)
>>> "Layer 2" in draw_network(explanation).svg
True

Every number comes from the `Explanation`. `view.py` picks what to show and `wording.py` words it,
`geometry.py` finds room for it, `drawing.py` draws it, and `frames.py` records it for the player.
"""

from nn.pictures.drawing import draw_network

__all__ = ["draw_network"]
