"""Each demo runs as a user would run it, and gets the answer that it should."""

import math
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx
from scipy.stats import norm

DEMOS = Path(__file__).parent.parent / "demos"


@pytest.fixture
def run(tmp_path):
    def run_demo(name):
        command = [sys.executable, "-W", "error:jit", "-W", "error:nn.", DEMOS / f"{name}.py"]
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}  # as through a pipe on Windows
        text = subprocess.check_output(command, cwd=tmp_path, env=env, encoding="cp1252")
        assert name == "tour" or (tmp_path / "out" / f"{name}.png").read_bytes()[1:4] == b"PNG"
        return text

    return run_demo


def numbers_after(words, text):
    line = text.split(words)[1].splitlines()[0]
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", line)]


def test_tour(run, tmp_path):
    text = run("tour")
    assert all(
        part in text for part in ["0.298371109", "chain rule (1)", "chain rule (2)", "0.0004386"]
    )
    assert ElementTree.parse(tmp_path / "out" / "graph.svg").getroot().tag.endswith("svg")
    assert text.endswith("%\n") and numbers_after("images:", text)[0] >= 96


def test_xor(run):
    assert [float(x) for x in re.findall(r"= (\S+)", run("xor"))] == approx([0, 1, 1, 0], abs=0.05)


@pytest.mark.parametrize(("name", "accuracy"), [("moons", 96), ("mnist", 91)])
def test_classifiers(run, name, accuracy):
    assert numbers_after("accuracy:", run(name))[0] >= accuracy


def test_language_model_does_far_better_than_guessing(run):
    text = run("language_model")
    assert numbers_after("loss:", text)[0] < 0.6 * math.log(29)
    assert re.search(r"the function [a-z., ]{80}", text)


def test_a_deep_sigmoid_network_stalls_is_diagnosed_and_is_cured(run):
    text = run("lesson_vanishing_gradients")
    stalled, cured = text.split("3. The cure")
    assert numbers_after("with sigmoid:", stalled)[0] < 20 and "gradient vanishes" in stalled
    assert numbers_after("with tanh:", cured)[0] > 90 and "No fault found" in cured


def test_fit_ode(run):
    assert numbers_after("Found rates:", run("fit_ode")) == approx([1.1, 0.4, 0.1, 0.4], rel=0.05)


def test_fit_state_space(run):
    text = run("fit_state_space")
    from_statsmodels = {  # UnobservedComponents on the same readings, with a numerical Hessian
        "reading": [0.82880, 0.05355],
        "level": [0.28941, 0.08464],
        "slope": [0.05250, 0.01084],
        "season": [0.14826, 0.02935],
    }
    for name, expected in from_statsmodels.items():
        assert numbers_after(f"{name} noise:", text)[:2] == approx(expected, abs=3e-4)


def test_fit_curve(run):
    text = run("fit_curve")
    for name in ("amplitude:", "decay:", "frequency:", "log noise:"):
        found, error, true = numbers_after(name, text)
        assert abs(found - true) < 3 * error
    assert error == approx(1 / math.sqrt(2 * 200), abs=1e-3)  # Fisher's information for log σ


def test_greeks_match_their_closed_forms(run):
    text, d1, d2 = run("greeks"), 0.35, 0.15
    expected = {"delta": norm.cdf(d1), "vega": 100 * norm.pdf(d1), "gamma": norm.pdf(d1) / 20}
    expected |= {"vanna": -norm.pdf(d1) * d2 / 0.2, "volga": 100 * norm.pdf(d1) * d1 * d2 / 0.2}
    assert {name: numbers_after(f"{name}:", text)[0] for name in expected} == approx(
        expected, abs=1e-4
    )


def test_solve_ode(run):
    assert numbers_after("solution:", run("solve_ode"))[0] < 0.03
