"""Ways to open a player and to read it."""

import functools

import nn
from autograd import Value, draw, record
from tests.networks import three_three_two

SLIDE, PHONE = (1280, 720), (390, 844)


@functools.cache
def five_nodes():
    """Its nodes are n0 … n4: x, w, u, v and y. It has nine frames."""
    with record():
        x, w = Value(2), Value(3)
        u = x * w
        v = x**2
        y = u + v
    return draw(y).player


@functools.cache
def network():
    return nn.explain(*three_three_two()).draw().player


def show(page, player, size=SLIDE):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.emulate_media(reduced_motion="reduce")  # so that the view is there at once
    page.set_content(player if isinstance(player, str) else player.html)
    page.locator("nav, iframe").wait_for()
    return page


def counter(page):
    return page.locator("output").inner_text()


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def words(page):
    """The panel's text without spaces. A fraction is its top and then its bottom."""
    return "".join(page.locator(".step").text_content().split()).replace("⋅", "·")


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def lies_in(page, inner, outer):
    a, b = (page.locator(x).first.bounding_box() for x in (inner, outer))
    return all(
        b[start] - 1 <= a[start] and a[start] + a[size] <= b[start] + b[size] + 1
        for start, size in (("x", "width"), ("y", "height"))
    )
