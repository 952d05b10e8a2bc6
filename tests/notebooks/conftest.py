"""A real kernel, which the tests of one file share, and a notebook that is saved from its cells."""

import os
import re
from pathlib import Path

import nbclient
import nbformat
import pytest

ROOT = Path(__file__).parents[2]
LOAD = "%load_ext unitsentinel"
_AFRESH = """\
get_ipython().extension_manager.unload_extension("unitsentinel")
get_ipython().reset(new_session=True)
"""


class Kernel:
    def __init__(self, client):
        self._client = client
        self.outputs = []

    def run(self, text, *, store_history=True):
        """Run a cell, and return the text of its outputs."""
        cell = nbformat.v4.new_code_cell(text)
        self._client.nb.cells = [cell]
        self._client.execute_cell(cell, 0, store_history=store_history)
        self.outputs = cell.outputs
        shown = (
            it.get("text") or f"{it.get('ename') or it.data['text/plain']}\n" for it in cell.outputs
        )
        return "".join(shown).rstrip("\n")

    def codes(self, text):
        """Run a cell, and return the codes of the findings under it."""
        shown = self.run(text)
        assert "was not checked" not in shown
        return re.findall(r"^\S.*?:\d+:\d+: \w+: .* \[([\w-]+)\]$", shown, re.MULTILINE)

    def units(self, names=""):
        rows = (re.split(r"  +", it, maxsplit=1) for it in self.run(f"%units {names}").splitlines())
        return dict(rows)


@pytest.fixture(scope="module")
def client():
    client = nbclient.NotebookClient(
        nbformat.v4.new_notebook(), timeout=120, kernel_name="python3", allow_errors=True
    )
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    with client.setup_kernel(env=os.environ | {"PYTHONPATH": path}):
        yield client


@pytest.fixture
def plain(client, tmp_path):
    """A kernel with no history and no extension, in an empty folder."""
    kernel = Kernel(client)
    kernel.run(f"import os; os.chdir({str(tmp_path)!r})\n{_AFRESH}", store_history=False)
    return kernel


@pytest.fixture
def kernel(plain):
    """One that checks its cells, and holds a speed `kph`, a time `t` and a length `d`."""
    shown = plain.run(
        f"{LOAD}\nfrom typing import Annotated as A\nimport numpy as np, unitsentinel as us\n"
        'kph: A[float, "km/h"] = 36.0\nt: A[float, "s"] = 2.0\nd: A[float, "m"] = 5.0'
    )
    assert shown == ""
    return plain


@pytest.fixture
def saved(tmp_path):
    def save(*cells, **metadata):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.update(metadata)
        (tmp_path / "saved.ipynb").write_text(nbformat.v4.writes(notebook), encoding="utf-8")
        return tmp_path / "saved.ipynb"

    return save
