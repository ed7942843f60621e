"""The notebooks, as committed and as run offline from a clean kernel."""

import re

import nbformat
import pytest

from tests.jupyter import NOTEBOOKS, WIDGET, execute

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
NUMBER = re.compile(r"(?<![\w.-])\d[\d,_]*\d(?![\w-]|\.\d)")


def outputs_of(notebook, media_type):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [output.data[media_type] for output in outputs if media_type in output.get("data", {})]


def numbers_in(text):
    return {re.sub("[,_]", "", number) for number in NUMBER.findall(text)}


@each_notebook
def test_it_runs_offline_and_the_committed_copy_is_up_to_date(path, tmp_path):
    committed, fresh = nbformat.read(path, as_version=4), execute(path, tmp_path)
    assert len(outputs_of(committed, "image/png")) == len(outputs_of(fresh, WIDGET)) > 0
    assert outputs_of(committed, "text/markdown") == outputs_of(fresh, "text/markdown")
    answers = [
        [page for page in outputs_of(each, "text/html") if "<details" in page]
        for each in (committed, fresh)
    ]
    assert len(answers[0]) == len(answers[1]) >= 2
    if not path.name.startswith("11"):  # What Hypothesis finds depends on its version.
        assert answers[0] == answers[1]


@each_notebook
def test_it_is_small_and_holds_no_widget_state(path):
    text = path.read_text()
    assert len(text.encode()) < 500_000 and "jupyter.widget" not in text


@each_notebook
def test_every_number_in_its_prose_is_also_used_or_asserted_by_its_code(path):
    cells = nbformat.read(path, as_version=4).cells
    prose, code = (
        "\n".join(c.source for c in cells if c.cell_type == kind) for kind in ("markdown", "code")
    )
    assert numbers_in(prose) <= numbers_in(code)


def test_the_first_links_to_all_the_others():
    links = set(re.findall(r"\((\d\d-[\w-]+\.ipynb)\)", NOTEBOOKS[0].read_text()))
    assert len(NOTEBOOKS) == 11 and links == {path.name for path in NOTEBOOKS[1:]}


def test_counting_runs_to_its_end_without_the_token_table(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "empty"))
    sentences = outputs_of(execute(NOTEBOOKS[3], tmp_path), "text/plain")
    assert sum("TIKTOKEN_CACHE_DIR" in sentence for sentence in sentences) == 1
