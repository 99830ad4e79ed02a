"""A page as plain text, with its matrices side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from autograd.typesetting.blocks import Block, Equation, runs, terms_of, text_width
from autograd.typesetting.notation import beside

LINE_WIDTH = 97


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join("\n".join(line.rstrip() for line in _lines(block)) for block in blocks)


def _lines(block: Block) -> Iterator[str]:
    if isinstance(block, Equation):
        first, *rest = block.lines
        yield from beside("  ", str(first), f"    {block.remark or ''}").split("\n")
        for line in rest:
            for run in runs(terms_of(line), LINE_WIDTH, text_width):
                yield from beside("   ", str(run)).split("\n")
    else:
        yield str(block)
