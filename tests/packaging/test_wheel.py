"""pip builds the Python package, and it works in a clean environment outside the checkout."""

import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).resolve().parents[2]
USE = """
import importlib.metadata, importlib.util, bitsieve

assert not any(map(importlib.util.find_spec, ["numpy", "pyarrow", "typing_extensions"]))
assert bitsieve.__version__ == importlib.metadata.version("bitsieve")
with bitsieve.BloomFilter.open_or_create("seen.bloom", capacity=1000) as seen:
    assert seen.add_many(["a", "a"]) == [True, False]
assert bitsieve.verify("seen.bloom").state == "sealed"
"""


@pytest.fixture
def source(tmp_path):
    """A repository of the files as they are now, committed or not."""
    git = ["git", f"--git-dir={tmp_path}/source/.git", f"--work-tree={ROOT}"]
    subprocess.run(["git", "init", tmp_path / "source"], check=True)
    subprocess.run([*git, "add", "--all"], check=True)
    author = ["-c", "user.name=test", "-c", "user.email=test@invalid"]
    subprocess.run([*git, *author, "commit", "--quiet", "-m", "Test"], check=True)
    subprocess.run(["git", "reset", "--hard"], cwd=tmp_path / "source", check=True)
    return tmp_path / "source"


@pytest.fixture
def python(tmp_path):
    venv.create(tmp_path / "clean")
    return tmp_path / "clean/bin/python"


@pytest.fixture
def pip(tmp_path, python):
    # In the source's own build/, every path is as in the checkout, and ccache has the objects.
    env = {"SKBUILD_BUILD_DIR": "build", "TMPDIR": tmp_path, "CCACHE_BASEDIR": tmp_path}
    env["CXX"] = os.environ.get("CXX", "c++")
    if shutil.which("ccache"):
        env["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"

    def run(*arguments, status=0, cwd=tmp_path):
        result = subprocess.run(
            [sys.executable, "-m", "pip", "--python", python, *arguments],
            cwd=cwd,
            env={**os.environ, **env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    return run


def test_pip_installs_a_checkout(source, pip, python, tmp_path):
    pip("install", ".", cwd=source)
    shutil.rmtree(source)
    subprocess.run([python, "-I", "-c", USE], cwd=tmp_path, check=True)


def test_a_wheel_built_from_git_works_alone(source, pip, python, tmp_path):
    pip("wheel", "--no-cache-dir", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert {"bitsieve/py.typed", "bitsieve/_core.pyi", "bitsieve/dask.py"} <= names
    assert all(name.startswith("bitsieve") for name in names)
    pip("install", "--no-index", wheel)
    subprocess.run([python, "-I", "-c", USE], cwd=tmp_path, check=True)


def test_a_missing_header_names_its_package(source, pip):
    hide = [f"-Ccmake.define.CMAKE_FIND_ROOT_PATH{end}" for end in ("=/none", "_MODE_INCLUDE=ONLY")]
    output = pip("install", *hide, source, status=1)
    assert "apt-get install libboost-dev" in " ".join(output.split())
