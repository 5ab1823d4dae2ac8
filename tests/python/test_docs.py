"""Runs the Python examples of the README and of docs/python.md."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^(?:<!-- needs: (.*) -->\n)?```python\n((?s:.*?))^```$", re.MULTILINE)
EXAMPLES = [
    pytest.param(*found, id=f"{page}-{k}")
    for page in ("README.md", "docs/python.md")
    for k, found in enumerate(EXAMPLE.findall((ROOT / page).read_text(encoding="utf-8")))
]


@pytest.mark.parametrize(("needs", "code"), EXAMPLES)
def test_the_example_runs(needs, code, tmp_path):
    for need in needs.split():
        if need != "gpu":
            pytest.importorskip(need)
        elif not pytest.importorskip("torch").cuda.is_available():
            pytest.skip("no GPU")
    (tmp_path / "example.py").write_text(code, encoding="utf-8")
    assert subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=False).returncode == 0
