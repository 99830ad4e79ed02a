"""Pictures of a graph, and the page that plays its backward pass.

>>> from autograd import Value
>>> x = Value(3, label="x")
>>> picture = draw(x * x)
>>> picture.svg.startswith("<svg")
True

The circuit view, in reading order:

1. `drawing.py`    `draw`, which puts the rest together, from the pass in `finished.py`
2. `excerpt.py`    the part of a graph that there is room for
3. `circuit.py`    what is said of each node and edge, with `roles.py` and `marks.py`
4. `painter.py`    that on a canvas, as `boxes.py` or `gates.py`, over a `caption.py`
5. `wiring.py`     the place of each part, from `layout.py`
6. `recording.py`  its steps, as frames
7. `stills.py`     the picture itself: one of those frames, or each `.grad` as it stands

What every view shares, that of `nn` too:

- `canvas.py`     parts at fixed places, which `frames.py` uncovers step by step
- `picture.py`    `Picture`: saving and showing
- `deck.py`       frames as slides in a PDF, with `close_ups.py` where they would be too small
- `arguments.py`  the checks of what `draw` is given
- `markup.py`     colours, and text that stays text
- `rendering.py`  Graphviz, in the child process of `layout_process.py`
- `player.py`     the page, from the files in `page/`, with the source lines of `listing.py`
"""

from autograd.pictures.arguments import checked_flag, checked_hide
from autograd.pictures.canvas import Canvas, Point, Size
from autograd.pictures.drawing import draw
from autograd.pictures.frames import Frame, Recording
from autograd.pictures.markup import Colour, Words, measured
from autograd.pictures.picture import Picture
from autograd.pictures.player import Player

__all__ = [
    "Canvas", "Colour", "Frame", "Picture", "Player", "Point", "Recording", "Size", "Words",
    "checked_flag", "checked_hide", "draw", "measured",
]  # fmt: skip
