import json
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unitsentinel.base import strict_json
from unitsentinel.base.strict_json import DocumentError, loads

DOCUMENT = {"unit": "°C", "sizes": [1, -2.5, None, True]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_each_encoding_that_windows_saves_is_read(encoding):
    text = json.dumps(DOCUMENT, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    assert loads(text.encode(encoding)) == loads(text) == loads("\ufeff" + text) == DOCUMENT


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "line 1, column 1: the document is empty"),
        ("\ufeff \r\n", "line 1, column 1: the document is empty"),
        ('{\n  // speed\n  "a": 1}', "line 2, column 3: JSON has no comments"),
        ('{"a": 1 /* m */}', "line 1, column 9: JSON has no comments"),
        ('{"a": 1}\r# end', "line 2, column 1: JSON has no comments"),
        ('{"a": 1,\n}', "line 1, column 8: a trailing comma"),
        ("[1, ]", "line 1, column 3: a trailing comma"),
        ("{'a': 1}", "column 2: JSON has no single quotes"),
        ('{"a": “m”}', "column 7: a curly quote"),
        ('{"a": True}', "column 7: JSON spells this `true`"),
        ("[None]", "column 2: JSON spells this `null`"),
        ('["NaN", NaN]', "column 9: JSON has no NaN"),
        ("[-Infinity]", "column 2: JSON has no NaN or infinity"),
        ("[nan]", "column 2: JSON has no NaN"),
        ("{a: 1}", "column 2: expected a key in double quotes"),
        ('{"a": 1\n "b": 2}', "line 2, column 2: expected a comma"),
        ('{"a":\xa01}', "column 6: an invisible character"),
        ("[.5]", "column 2: a malformed number"),
        ("[007]", "column 3: a malformed number"),
        ('["C:\\data"]', "a backslash that starts no escape"),
        ('["m,\n"s"]', "is a closing quote missing?"),
        ('{"a": [1', "ends too soon"),
        ("{}{}", "column 3: more text follows"),
        ("{\n<<<<<<< HEAD\n}", "line 2, column 1: a merge conflict"),
        ('{"a": {"a": 1, "b": 2},\n "b": 3, "\\u0061": 4}', "line 2, column 10: duplicate key 'a'"),
        (f"[{10**30}.5, {10**18}]", "column 37: an integer of more than 18 digits"),
        ("[" * 100_000, "column 33: nested more than 32"),
        ('{\n"a": "°C"}'.encode("cp1252"), "line 2, column 7: not UTF-8 text; save the file as"),
    ],
    ids=lambda it: ascii(it)[:30],
)
def test_a_fault_is_named_with_its_place(data, message):
    with pytest.raises(DocumentError, match=re.escape(message)):
        loads(data)


def test_numbers_may_be_read_exactly():
    assert loads("[0.1]", parse_float=Decimal) == [Decimal("0.1")]
    with pytest.raises(DocumentError, match="column 2: a number too long to read"):
        loads(f"[1e{'9' * 30}]", parse_float=Decimal)


def test_another_programs_format_is_read_as_python_reads_it():
    assert loads('{"a": 1, "a": Infinity}', strict=False) == {"a": float("inf")}


@given(st.lists(st.sampled_from([*'[]{}:,"\\ 1-.e', '"a"', '"a":', "NaN", "9" * 19])).map("".join))
def test_any_text_is_refused_or_read_as_python_reads_it(text):
    try:
        document = loads(text)
    except DocumentError:
        return
    assert document == json.loads(text)


def test_only_brackets_outside_of_text_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(strict_json, "MAX_CONTAINERS", 3)
    document = [{'\\"[[[[': "{{{{\\"}, [], "[[[["]
    for encoding in ("utf-8", "utf-16"):
        assert loads(json.dumps(document).encode(encoding)) == document
        with pytest.raises(DocumentError, match="over the limit of 3 JSON lists and objects"):
            loads(json.dumps([*document, {}]).encode(encoding))


def test_running_out_of_memory_is_a_clear_error():
    def exhausted(_text):
        raise MemoryError

    with pytest.raises(DocumentError, match="too large to read in the memory"):
        loads("[0.5]", parse_float=exhausted)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_however_they_end(end):
    with pytest.raises(DocumentError, match="line 3, column 2: "):
        loads(f"[{end}{end} x]")


def test_only_commas_outside_of_text_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(strict_json, "MAX_ITEMS", 4)
    document = ["1,2,3,4,5", '",,,,,', "plain", 1]
    assert loads(json.dumps(document)) == document
    with pytest.raises(DocumentError, match="over the limit of 4 JSON items"):
        loads(json.dumps([*document, 2]))
