"""Runs each session of the guide's pages, and compares what it prints with the page."""

import os
import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"


def sections():
    for page in ("recipes.md", "input.md"):
        for section in (DOCS / page).read_text().split("\n## "):
            if blocks := re.findall(r"```console\n(.*?)```", section, re.DOTALL):
                yield pytest.param("".join(blocks), id=section.partition("\n")[0])


@pytest.mark.parametrize("session", list(sections()))
def test_a_session_prints_what_the_page_shows(bitsieve_path, tmp_path, session):
    lines = session.splitlines()
    result = subprocess.run(
        ["bash", "-c", "\n".join(line[2:] for line in lines if line.startswith("$ "))],
        cwd=tmp_path,
        env={**os.environ, "PATH": f"{bitsieve_path.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        check=False,
    )
    assert result.stdout.splitlines() == [line for line in lines if not line.startswith("$ ")]
