import textwrap

import pytest
from hypothesis import settings

from tests import profiles

profiles.register()
settings.load_profile("quick")

HEAD = """\
from typing import Annotated
M, S, Kph = Annotated[float, "m"], Annotated[float, "s"], Annotated[float, "km/h"]
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files in an empty working folder. Python files get two lines of aliases on top."""
    monkeypatch.chdir(tmp_path)

    def write(name, text=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(HEAD * name.endswith(".py") + textwrap.dedent(text), encoding="utf-8")
        return name

    return write
