"""Which edits of a project break a plan and a certificate, and which do not."""

from pathlib import Path

import pytest

import unitsentinel as us
from unitsentinel.cli import main

FILES = {
    "settings.py": """\
        WINDOW = 5
        LIMITS = {"top": 90.0}
        UNUSED = 1
        class Units:
            DIGITS = 2
        def tighten(limits): limits["top"] = 80.0
        def configure(window):
            global WINDOW
            WINDOW = window
    """,
    "site_wide.py": "import settings\nsettings.LIMITS['top'] = 60.0",
    "helpers.py": """\
        from settings import WINDOW
        def smooth(v: Kph, least=1) -> Kph:
            return v.rolling(WINDOW, min_periods=least).mean()
        def unrelated(): return 1
    """,
    "features.py": """\
        import numpy as np
        import settings
        from helpers import smooth
        from settings import LIMITS
        def f(v: Kph, at) -> tuple[Kph, Annotated[float, "1"]]:
            hour: Annotated[float, "1"] = at.dt.hour
            top: Kph = LIMITS["top"]
            return np.minimum(smooth(v), top).round(settings.Units.DIGITS), hour
        # The end.
    """,
}


@pytest.fixture
def holds_after(write):
    for name, text in FILES.items():
        write(name, text)
    plan, certificate = (
        us.plan("features.py:f", "features.py:f"),
        us.certify(us.verify("features.py:f")),
    )

    def holds_after(name, old, new):
        text = Path(name).read_text()
        assert old in text
        Path(name).write_text(text.replace(old, new))
        try:
            is_pinned = bool(us.compare("features.py:f", "features.py:f", plan=plan))
        except us.MismatchError:
            is_pinned = False
        return is_pinned, bool(us.replay(certificate, "features.py:f"))

    return holds_after


@pytest.mark.parametrize(
    "edit",
    [
        ("features.py", "dt.hour", "dt.month"),
        ("features.py", "import numpy as np", "import jax.numpy as np"),
        ("features.py", "# The end.", "LIMITS.update(top=70.0)"),
        ("features.py", "# The end.", 'alias = LIMITS\nalias["top"] = 70.0'),
        ("features.py", "# The end.", "settings.tighten(LIMITS)"),
        ("features.py", "# The end.", "settings.WINDOW = 6"),
        ("features.py", "# The end.", "settings.Units.DIGITS = 1"),
        ("features.py", "# The end.", "settings.configure(9)"),
        ("features.py", "# The end.", "import site_wide"),
        ("features.py", "# The end.", "np.random.seed(1)"),
        ("features.py", "# The end.", "globals().update(LIMITS={'top': 1.0})"),
        ("helpers.py", "least=1", "least=2"),
        ("helpers.py", "return 1", "global WINDOW; WINDOW = 7"),
        ("settings.py", "WINDOW = 5", "WINDOW = 50"),
        ("settings.py", "UNUSED = 1", "WINDOW += 1"),
        ("settings.py", "90.0", "91.0"),
        ("settings.py", "DIGITS = 2", "DIGITS = 3"),
    ],
)
def test_an_edit_that_can_change_a_number_is_noticed(holds_after, edit):
    assert holds_after(*edit) == (False, False)


@pytest.mark.parametrize(
    "edit",
    [
        ("features.py", "# The end.", "def other(v): return np.sin(v) * len(LIMITS)"),
        ("features.py", "import numpy as np\nimport settings", "import settings, numpy as np, os"),
        ("features.py", 'LIMITS["top"]', "LIMITS[\n        'top'  # km/h\n    ]"),
        ("features.py", "    hour:", '    """Return two features."""\n    hour:'),
        ("helpers.py", "return 1", "return 2"),
        ("settings.py", "UNUSED = 1", "UNUSED = 2"),
        ("settings.py", "90.0", "9e1"),
    ],
)
def test_other_edits_are_not(holds_after, edit):
    assert holds_after(*edit) == (True, True)


def test_a_unit_in_a_docstring_is_pinned(write):
    text = 'def f(v):\n    """Args:\n        v (float): Speed [{}].\n    """\n    return v * v\n'
    source = write("a.py", text.replace('"""Args', '"""Square.\n\n    Args').format("m/s")) + ":f"
    plan, certificate = us.plan(source, source), us.certify(us.verify(source))
    Path("a.py").write_text(Path("a.py").read_text().replace("[m/s]", "[km/h]"))
    assert us.replay(certificate, source).reason == "contracts"
    with pytest.raises(us.MismatchError, match=r"`unitsentinel plan a.py:f a.py:f -o PLAN`"):
        us.compare(source, source, plan=plan)


def test_a_certificate_replays_by_itself_and_says_how_to_issue_it_again(write, capsys):
    write("a.py", "def f(v: Kph): return v.rolling(5).mean()")
    assert main("verify a.py:f --certificate a.cert".split()) == 0
    assert us.certify(us.check("a.py").results[0]).to_dict()["source"]
    write("a.py", "def f(v: Kph): return v.rolling(50).mean()")
    assert main(["replay", "a.cert"]) == 0
    assert "its source was not given, so it is not checked" in capsys.readouterr().out
    assert main("replay a.cert --graph a.py:f".split()) == 5
    assert "`unitsentinel verify a.py:f --certificate a.cert`" in capsys.readouterr().out
