import re

import pytest

from support import EXAMPLES, run_example, run_python

ROOT = EXAMPLES.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def python_of(page):
    return "".join(re.findall(r"(?ms)^```python\n(.*?)^```$", page.read_text("utf-8")))


@pytest.mark.parametrize("page", [page for page in PAGES if python_of(page)], ids=lambda p: p.name)
def test_the_code_on_each_page_runs(page, tmp_path):
    code = python_of(page)
    if "import torch" in code:
        pytest.importorskip("torch")
    (tmp_path / "page.py").write_text(f"{code}\nprint('reached the end')", "utf-8")
    assert "reached the end" in run_python("page.py", cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_quickstart_recalls_every_name(tmp_path):
    output = run_example("quickstart.py", cwd=tmp_path)
    assert re.search(r"Stored (\d,\d+) names.*\nRecalled \1 exactly", output)
    assert "U+03BB" in output
