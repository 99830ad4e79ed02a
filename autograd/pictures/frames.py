"""A picture's steps as data. The player, the stills and the deck all show these same frames."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from autograd.pictures.canvas import Canvas, Looks
from autograd.stepping.sources import Source
from autograd.typesetting import Block


@dataclass
class Frame:
    """One step: its words, and what it does to the parts of the canvas, named by their ids.

    >>> Frame("Forward pass", [], reveal=["u"], focus=["u"]).backward
    False
    """

    title: str
    working: list[Block]
    reveal: list[str] = field(default_factory=list)  # not shown until this frame
    focus: list[str] = field(default_factory=list)  # highlighted in this frame
    backward: bool = False
    conceal: list[str] = field(default_factory=list)  # they make way for a passing part
    sources: tuple[Source, ...] = ()  # the user's code that it is about, if that was recorded


@dataclass
class Recording:
    """A canvas with everything on it, and the frames that uncover it.

    >>> canvas = Canvas()
    >>> canvas.shape("x", 0j, 9, 9, shape="circle")
    >>> recording = Recording(canvas, [Frame("Before", []), Frame("After", [], reveal=["x"])], {})
    >>> ["<ellipse" in svg for svg in recording.svgs()]
    [False, True]
    """

    canvas: Canvas
    frames: list[Frame]
    origins: dict[str, Frame]  # for each node that can be clicked, where its gradient came from
    start: int = 0

    def still(self, k: int) -> str:
        """The DOT of frame k. Nothing that a later frame reveals is in it."""
        return self.canvas.dot(self._looks(k))

    def svgs(self, without: Collection[str] = ()) -> list[str]:
        """The SVG of every frame, from one run of Graphviz. Any parts may be left out of all."""
        return self.canvas.svgs([self._looks(k, without) for k in range(len(self.frames))])

    def _looks(self, k: int, without: Collection[str] = ()) -> Looks:
        frame = self.frames[k]
        waiting = {id for later in self.frames[k + 1 :] for id in later.reveal}
        conceal = {*frame.conceal, *without}
        return self.canvas.looks(waiting, set(frame.focus), conceal, frame.backward)
