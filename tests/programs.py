"""Outside programs: a test that lacks one is skipped, except in CI, where all must be there."""

import os
import shutil

import pytest


def need(name, is_present):
    if not is_present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")


def program(*names):
    """The path of the first of these that is installed."""
    path = next(filter(None, map(shutil.which, names)), None)
    need(names[0], path)
    return path
