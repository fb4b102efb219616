"""Fixtures for the tests of import and export."""

import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def golden(test_data):
    """Files that the other tools wrote, with their keys and those tools' own answers."""
    return test_data / "interop"


@pytest.fixture(scope="session")
def installed():
    """Finds a program or file of a Debian package. CI must have it; elsewhere the test skips."""

    def find(name, package):
        found = name if Path(name).is_absolute() and Path(name).exists() else shutil.which(name)
        if not found:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"{name} is missing: apt-get install {package}")
        return found

    return find
