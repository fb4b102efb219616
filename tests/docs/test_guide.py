"""A page's sessions, run in order in one folder, print what the page shows."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def steps(page):
    """Each command of the `console` blocks, with the output shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            yield step.split("\n", 1)


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_a_page_shows_what_its_commands_print(bitsieve_path, tmp_path, page):
    env = {**os.environ, "PATH": f"{bitsieve_path.parent}:{os.environ['PATH']}", "LC_ALL": "C"}
    session = list(steps(ROOT / page))
    assert session
    for command, shown in session:
        printed = subprocess.run(
            ["bash", "-c", command],
            cwd=tmp_path,
            env=env,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        ).stdout
        # In the guide, "..." stands for any text.
        matches = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        assert matches, f"$ {command}\n{printed}\nbut the guide shows:\n{shown}"
