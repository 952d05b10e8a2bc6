"""What the cache saves, and what it does with entries that it cannot trust."""

import concurrent.futures
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import unitsentinel as us
from tests.session.outputs import outputs
from unitsentinel.cli import main
from unitsentinel.session import cache
from unitsentinel.session.packing import pack, unpack

GOOD = "def good(d: M) -> M: return 2 * d\n"
BAD = "def bad(d: M, t: S): return d + t\n"


def entries(folder):
    return sorted(Path(folder).glob("records-v1/[!.]*"))


def test_a_cached_result_gets_the_same_certificate(write):
    fresh, cached = (us.check(write("a.py", GOOD)).results[0] for _ in range(2))
    assert us.certify(cached).sha256 == us.certify(fresh).sha256


def test_an_edit_redoes_only_the_files_that_read_it(write, performed):
    write("pack/__init__.py", "from pack import base, leaf, user")
    write("pack/base.py", GOOD)
    write("pack/leaf.py", GOOD)
    write("pack/user.py", "from pack import base\ndef use(d: M) -> M: return base.good(d)")
    us.check()
    for name, redone in (("leaf", {"leaf.py"}), ("base", {"base.py", "user.py"})):
        performed.clear()
        write(f"pack/{name}.py", GOOD + BAD)
        us.check()
        assert {*performed} - {"__init__.py"} == redone


@pytest.mark.parametrize(
    "options", [{"limits": us.Limits(max_work=9)}, {"registry": us.Registry({"span": "2 m"})}]
)
def test_other_options_have_entries_of_their_own(write, options):
    write("a.py", 'def f(d: Annotated[float, "span"]) -> M: return d + d + d + d')
    first = {"registry": us.Registry({"span": "1 m"})}
    assert us.check(**first)
    assert not us.check(**first | options)


def test_another_build_of_the_product_reads_no_entry(write, performed, monkeypatch):
    us.check(write("a.py", GOOD))
    monkeypatch.setattr(cache, "product_digest", lambda: "another")
    us.check("a.py")
    assert performed == ["a.py", "a.py"]


def test_a_run_that_may_have_met_its_deadline_is_not_kept(write, home):
    us.check(write("a.py", GOOD * 200), limits=us.Limits(timeout_ms=1))
    assert not entries(home)


@pytest.mark.parametrize(
    "spoil", [lambda _: b"", lambda it: it[:-1], lambda it: it[:40] + b"????" + it[44:]]
)
def test_a_corrupt_entry_is_made_again(write, home, performed, spoil):
    first = outputs(us.check(write("a.py", BAD)))
    (entry,) = entries(home)
    entry.write_bytes(spoil(entry.read_bytes()))
    assert outputs(us.check("a.py")) == outputs(us.check("a.py")) == first
    assert performed == ["a.py", "a.py"]


@pytest.mark.parametrize(
    ("answers", "packed"),
    [({}, b"{"), ({}, pack(1)), ({}, b'[["tuple"],[[9,0]],0]'), ({"ask a.py": ""}, b""), ([], b"")],
)
def test_a_signed_entry_that_cannot_be_read_is_made_again(write, monkeypatch, answers, packed):
    put = cache.Cache.put
    monkeypatch.setattr(cache.Cache, "put", lambda self, task, *_: put(self, task, answers, packed))
    assert outputs(us.check(write("a.py", BAD))) == outputs(us.check("a.py"))


def test_the_entry_of_one_file_does_not_pass_for_another(write, home):
    us.check(write("a.py", GOOD))
    (good,) = entries(home)
    us.check(write("b.py", BAD))
    (bad,) = {*entries(home)} - {good}
    shutil.copy(good, bad)
    assert not us.check("b.py")


def test_a_cache_that_another_user_wrote_is_not_read(write, performed, monkeypatch, tmp_path):
    us.check(write("a.py", GOOD), cache="kept")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another"))
    us.check("a.py", cache="kept")
    assert performed == ["a.py", "a.py"]


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_a_secret_that_was_checked_out_is_not_used(write, performed, home):
    us.check(write("a.py", GOOD))
    (home / "secret").chmod(0o644)
    us.check("a.py")
    assert performed == ["a.py", "a.py"]


def test_nothing_is_written_in_the_project(write):
    us.check(write("a.py", GOOD))
    assert [*Path().iterdir()] == [Path("a.py")]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_passes_over_a_cache_in_the_project(write):
    subprocess.run(["git", "init", "-q"], check=True)
    assert main(["check", write("a.py", GOOD), "--cache-dir", "."]) == 0
    assert entries(".")
    assert subprocess.check_output(["git", "status", "--porcelain"]).split() == [b"??", b"a.py"]


def test_a_folder_that_cannot_be_written_is_no_error(write, monkeypatch):
    assert us.check(write("a.py", GOOD), cache="a.py")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("a.py").absolute()))
    assert us.check("a.py")


def test_it_can_be_turned_off(write, home, monkeypatch):
    assert main(["check", write("a.py", GOOD), "--no-cache"]) == 0
    monkeypatch.setenv("UNITSENTINEL_NO_CACHE", "1")
    assert us.check("a.py")
    assert not home.exists()


def test_the_entries_used_longest_ago_make_room(write, home, performed, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    us.check(write("a.py", GOOD), write("b.py", GOOD))
    (other := home / "records-v1" / ".notes").write_text("kept")
    for path in (*entries(home), other):
        os.utime(path, (0, 0))
    us.check("a.py", write("c.py", GOOD))
    assert (len(entries(home)), other.exists()) == (2, True)
    performed.clear()
    us.check()
    assert performed == ["b.py"]


def test_a_small_check_does_not_measure_the_folder(write, home, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 2**60)
    monkeypatch.setattr(cache, "_OWN_FILE", None)
    assert us.check(write("a.py", GOOD))
    assert entries(home)


def test_runs_at_the_same_time_agree(write, home):
    for at in range(8):
        write(f"file{at}.py", GOOD + BAD)
    with concurrent.futures.ProcessPoolExecutor(3) as pool:
        assert [*pool.map(main, [["check"]] * 3)] == [1, 1, 1]
    assert len(entries(home)) == 8
    assert outputs(us.check()) == outputs(us.check(cache=False))


def test_only_the_data_classes_of_the_package_are_unpacked():
    assert unpack(pack((1, 1.0, True, "1", {"a": [None]}))) == (1, 1.0, True, "1", {"a": [None]})
    for name in ("decimal:Decimal", "unitsentinel.session.cache:Cache"):
        with pytest.raises(TypeError, match="cannot pack"):
            unpack(f'[["{name}"],[[0]],0]'.encode())


def test_doubtful_texts_are_counted_and_listed_from_the_cache_too(write):
    write("a.py", 'def gain(x):\n """:param x: Level [dB]"""\n return x\n')
    write("b.py", "from a import gain\ndef level(d: M) -> M: return gain(d)")
    for report in (us.check(), us.check()):
        assert [(it["path"], it["text"]) for it in report.to_dict()["doubtful"]] == [("a.py", "dB")]
        assert "no unit is taken from 1 doubtful text, which --verbose lists" in repr(report)
        assert "no unit is taken from `dB`" in report._repr_html_()
