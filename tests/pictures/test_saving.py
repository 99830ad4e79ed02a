import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import types
import webbrowser
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd
from autograd import Backprop, Value, draw
from autograd.pictures import rendering
from autograd.pictures.markup import MONO, SANS
from tests.pictures.reading import SVG, all_words, two_paths

ROOT = Path(__file__).parents[2]
LABELS = [
    "<w> <b>", "a{0}", "a|b", '"', "&amp;", "a\\", "\\N \\n \\G", "权重", "]", "]]>", "<!--", "'",
    "</script><script>", "$style",
]  # fmt: skip


@pytest.fixture
def picture():
    return draw(two_paths()[2])


def move_home(monkeypatch, folder):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(folder))


def lines_of(picture):
    found = ElementTree.fromstring(picture.svg).iter(f"{SVG}text")
    return [(line.text or "").replace("\xa0", " ") for line in found]


@pytest.mark.parametrize(
    ("ending", "start"),
    [
        (".svg", b"<svg"),
        (".png", b"\x89PNG"),
        (".PDF", b"%PDF"),
        (".dot", b"digraph"),
        (".html", b"<!DOCTYPE html>"),
    ],
)
def test_each_ending_is_saved_with_no_dot_on_the_path(
    picture, tmp_path, monkeypatch, ending, start
):
    monkeypatch.setenv("PATH", str(tmp_path))
    picture.save(tmp_path / f"graph{ending}")
    assert (tmp_path / f"graph{ending}").read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["graph.jpg", "graph", ""])
def test_another_ending_is_an_error_that_lists_the_five(picture, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=r"\.svg, \.png, \.pdf, \.dot or \.html"):
        picture.save(name)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_folder_or_name_is_a_clear_error(picture, tmp_path):
    with pytest.raises(FileNotFoundError, match="Create it first"):
        picture.save(tmp_path / "missing" / "graph.dot")
    with pytest.raises(TypeError, match="file name"):
        picture.save(None)


def test_a_layout_that_runs_out_of_time_leaves_the_old_file_whole(picture, tmp_path, monkeypatch):
    (tmp_path / "graph.svg").write_text("old")
    monkeypatch.setattr(rendering, "TIME_LIMIT", 0)
    with pytest.raises(TimeoutError, match="max_nodes"):
        picture.save(tmp_path / "graph.svg")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("graph.svg", "old")]


def test_an_error_that_graphviz_only_prints_is_raised():
    with pytest.raises(RuntimeError, match="Error"):
        rendering.render(["digraph { a [label=<<B></I>>] }"], "svg")


def test_a_very_long_png_is_scaled_to_a_size_that_opens(tmp_path):
    y = Value(0)
    for _ in range(99):
        y = y + 1
    draw(y, max_nodes=100).save(tmp_path / "long.png")
    width, _ = struct.unpack(">II", (tmp_path / "long.png").read_bytes()[16:24])
    assert 7000 < width <= 8000


def test_the_same_graph_gives_the_same_bytes_in_any_process():
    script = """if True:
        import sys, nn
        from autograd import Value, draw
        other_nodes = [Value(k) for k in range(int(sys.argv[1]))]
        model = nn.MLP(3, [9, 2], seed=0)
        outputs = model([1, 2, 3])
        whole, network = draw(set(outputs), max_nodes=99), nn.explain(model, [1, 2, 3], [0, 1])
        print(ascii([draw(outputs).svg, whole.svg, whole.player.html, network.draw().svg]))
    """
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, seed], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in ("1", "777")
    )
    assert first == second


def test_the_demo_makes_every_image_of_the_manual(tmp_path):
    subprocess.run([sys.executable, ROOT / "demos" / "pictures.py", tmp_path], check=True)
    images = set(os.listdir(ROOT / "docs" / "images")) - {"slide.png", "player.png"}  # screenshots
    assert set(os.listdir(tmp_path)) == images


def test_a_notebook_shows_the_svg(picture):
    formatters = pytest.importorskip("IPython.core.formatters")
    shown, _ = formatters.DisplayFormatter().format(picture)
    assert shown["image/svg+xml"] == picture.svg


def test_show_opens_a_file_with_the_picture(picture, tmp_path, monkeypatch, capsys):
    opened = []
    move_home(monkeypatch, tmp_path / "home")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(webbrowser, "open", opened.append)  # its None means "no browser"
    picture.show()
    picture.player.show()
    still, player = (Path(url2pathname(urlparse(url).path)) for url in opened)
    assert picture.svg in still.read_text("utf-8")
    assert player.read_text("utf-8") == picture.player.html
    assert str(still) in capsys.readouterr().out
    assert still.parent == tmp_path


def test_spyders_console_is_no_notebook_so_the_player_opens_in_the_browser(picture, monkeypatch):
    opened, shell = [], types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "spyder_kernels", types.SimpleNamespace())
    monkeypatch.setattr("autograd.pictures.player.open_in_browser", opened.append)
    picture.player.show()
    assert opened == [picture.player.html]


def test_a_user_of_snaps_gets_the_page_in_the_visible_part_of_home(picture, tmp_path, monkeypatch):
    opened = []
    (tmp_path / "snap").mkdir()
    move_home(monkeypatch, tmp_path)
    monkeypatch.setattr(webbrowser, "open", opened.append)
    picture.show()
    picture.player.show()
    pages = (tmp_path / "stepgrad-pages").iterdir()
    assert sorted(opened) == sorted(page.as_uri() for page in pages)


# On a Mac, where Graphviz takes one name for a font, and that name must say if it is bold


@pytest.fixture
def given_on_a_mac(monkeypatch):
    """The DOT that Graphviz is given."""
    sources, run = [], rendering._run_graphviz
    monkeypatch.setattr(rendering, "sys", SimpleNamespace(**vars(sys) | {"platform": "darwin"}))
    monkeypatch.setattr(rendering, "_run_graphviz", lambda d, f: sources.extend(d) or run(d, f))
    return sources


@pytest.mark.parametrize("ending", [".png", ".pdf", ".svg"])
def test_a_mac_is_given_each_font_by_its_own_name(given_on_a_mac, tmp_path, ending):
    draw(Backprop(two_paths()[2]).run()).save(tmp_path / f"graph{ending}")
    fonts = set(re.findall('FACE="(.*?)"[^>]*>(<B>)?', given_on_a_mac[-1]))
    assert fonts == {("Helvetica", ""), ("Helvetica-Bold", "<B>"), ("Menlo", "")}


def test_an_svg_from_a_mac_names_fonts_for_other_machines_too(given_on_a_mac):
    label = 'font-family="Menlo"'
    picture = draw(Backprop(Value(2, label=label) * 3).run())
    texts = ElementTree.fromstring(picture.svg).iter(f"{SVG}text")
    fonts = {(text.get("font-family"), text.get("font-weight")) for text in texts}
    assert fonts == {(SANS, None), (SANS, "bold"), (MONO, None)}
    assert label in lines_of(picture)


# Where pygraphviz cannot be loaded


@pytest.fixture
def broken_pygraphviz(tmp_path, monkeypatch):
    """As in a slim container, where the wheel installs but a system library is missing."""
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libglib-2.0.so.0 is missing')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))


def test_without_graphviz_the_error_says_what_to_install(picture, tmp_path, broken_pygraphviz):
    with pytest.raises(ImportError, match=r"(?s)libglib-2.0.so.0 is missing.*apt install graphviz"):
        picture.save(tmp_path / "graph.svg")
    picture.save(tmp_path / "graph.dot")
    assert (tmp_path / "graph.dot").read_text("utf-8") == picture.dot


def test_without_the_wheel_the_error_names_it(picture, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ImportError, match=r'pip install "pygraphviz'):
        picture.save(tmp_path / "graph.png")


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for dot is a shell script")
def test_a_dot_on_the_path_serves_instead(tmp_path, broken_pygraphviz):
    (tmp_path / "dot").write_text('#!/bin/sh\nread -r source\necho "$1 of $source"\n')
    (tmp_path / "dot").chmod(0o755)
    assert rendering.render(["digraph {}\n"], "pdf") == [b"-Tpdf of digraph {}\n"]


# Labels stay text


@pytest.mark.parametrize("label", LABELS)
def test_a_label_shows_as_typed(label):
    lines = lines_of(draw(Backprop(Value(2, label=label) * 3).run()))
    assert label in lines
    assert any(f"{label} feeds 1 path" in line for line in lines)


def test_control_characters_are_replaced():
    assert "a�b�c��" in lines_of(draw(Value(1, label="a\x00b\x1bc\ud800\uffff")))


def test_a_very_long_label_is_shortened():
    shown = all_words(draw(Backprop(Value(2, label="&" * 100_000) * 3).run()))
    assert "&" * 79 + "… value 2" in shown


def test_the_name_of_a_primitive_stays_text():
    double = autograd.primitive("<b>&\\", lambda x: 2 * x, lambda x, y: 2)
    assert "E = <b>&\\(x₁)" in all_words(draw(double(Value(1))))


@settings(max_examples=12)
@given(st.lists(st.text() | st.text("<>&\"'\\{}[]|;#- \n"), min_size=5, max_size=15))
def test_any_labels_give_a_box_each(labels):
    picture = draw(Backprop(autograd.sum([Value(7, label=label) for label in labels])).run())
    assert all_words(picture).count("value 7 grad 1") == len(labels)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_labels_are_text_in_a_pdf(tmp_path):
    draw(Value(2, label="<w> &amp; a\\")).save(tmp_path / "graph.pdf")
    assert b"<w> &amp; a\\" in subprocess.check_output(["pdftotext", tmp_path / "graph.pdf", "-"])
