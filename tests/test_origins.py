"""The compiler, the stepper and `nn` all tell the user's code from a library's in one way."""

import json
import sys
import types

import numpy as np
import pytest

from autograd.support.origins import is_library, is_library_file


def loaded_from(monkeypatch, name, file):
    monkeypatch.setitem(sys.modules, name, types.SimpleNamespace(__file__=file))


@pytest.mark.parametrize(
    "module", ["builtins", "math", "json.decoder", "numpy.linalg", "nn.layers"]
)
def test_pythons_own_modules_and_ours_and_installed_ones_are_libraries(module):
    assert is_library(module)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("lesson", "/course/lesson.py"),
        ("statistics", "/course/statistics.py"),
        ("a", "/my-packages/a.py"),
    ],
)
def test_the_users_module_is_theirs_whatever_it_and_its_folder_are_called(name, file, monkeypatch):
    loaded_from(monkeypatch, name, file)
    assert not is_library(name)
    assert not is_library_file(file)


@pytest.mark.parametrize("folder", ["site-packages", "dist-packages"])
def test_an_installed_package_can_be_claimed_as_the_users(folder, monkeypatch):
    loaded_from(monkeypatch, "models", f"/lib/{folder}/models/__init__.py")
    assert is_library("models")
    assert not is_library("models", own={"models"})


def test_the_standard_library_cannot_be_claimed():
    assert is_library("types", own={"types"})


def test_a_file_is_known_by_where_it_lies():
    assert all(map(is_library_file, [json.__file__, np.__file__, "<frozen os>"]))
    assert not any(map(is_library_file, [__file__, "<stdin>"]))
