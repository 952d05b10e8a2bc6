import os
import stat
from pathlib import Path

import pytest

from unitsentinel import FileError
from unitsentinel.base.files import (
    prepare_to_write,
    read_file,
    read_file_or_pipe,
    replace_files,
    write_new_file,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and modes")


def test_a_write_never_replaces_and_leaves_no_draft(tmp_path):
    path = tmp_path / "a"
    write_new_file(path, b"first")
    with pytest.raises(FileError, match="already exists"):
        write_new_file(path, b"second")
    assert (read_file(path, 5), list(tmp_path.iterdir())) == (b"first", [path])


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileError, match="a: cannot write: no space left"):
        write_new_file(tmp_path / "a", b"data")
    assert list(tmp_path.iterdir()) == []


@posix
def test_a_written_file_is_private(tmp_path):
    write_new_file(tmp_path / "a", b"")
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o600


@posix
def test_a_link_is_refused_with_the_real_path(tmp_path):
    real = tmp_path.resolve() / "folder" / "a"
    real.parent.mkdir()
    real.write_bytes(b"")
    (tmp_path / "file-link").symlink_to(real)
    for use in (lambda path: read_file(path, 9), lambda path: write_new_file(path, b"x")):
        with pytest.raises(FileError, match=f"symbolic link; use {real}"):
            use(tmp_path / "file-link")


@posix
def test_a_file_in_a_linked_folder_is_written_and_read_back(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "tmp").symlink_to("private")
    write_new_file(tmp_path / "tmp" / "a", b"data")
    assert read_file(tmp_path / "tmp" / "a", 4) == (tmp_path / "private" / "a").read_bytes()


def refuse(*_):
    raise PermissionError(1, "Operation not permitted")


def test_a_write_needs_no_hard_links(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "link", refuse)
    path = tmp_path / "a"
    write_new_file(path, b"first")
    with pytest.raises(FileError, match="already exists"):
        write_new_file(path, b"second")
    assert (read_file(path, 5), list(tmp_path.iterdir())) == (b"first", [path])


def test_a_failed_write_without_hard_links_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(FileError, match="a: cannot write: operation not permitted"):
        write_new_file(tmp_path / "a", b"data")
    assert list(tmp_path.iterdir()) == []


@posix
def test_only_regular_files_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(FileError, match="not a regular file"):
            read_file(path, 9)


def test_reads_are_bounded_and_need_no_posix_flags(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_NOFOLLOW", raising=False)
    monkeypatch.delattr(os, "O_NONBLOCK", raising=False)
    (tmp_path / "a").write_bytes(b"1234")
    assert read_file(tmp_path / "a", 4) == b"1234"
    with pytest.raises(FileError, match="4 bytes, over the limit of 3"):
        read_file(tmp_path / "a", 3)


@posix
def test_a_pipe_is_read_up_to_the_limit():
    def piped(limit):
        reading, writing = os.pipe()
        os.write(writing, b"1234")
        os.close(writing)
        try:
            return read_file_or_pipe(Path(f"/dev/fd/{reading}"), limit)
        finally:
            os.close(reading)

    assert piped(4) == piped(2**60) == b"1234"
    with pytest.raises(FileError, match="over the limit of 3 bytes"):
        piped(3)


@posix
def test_a_replaced_file_keeps_its_permissions_and_its_links(tmp_path):
    (tmp_path / "a").touch(0o640)
    (tmp_path / "link").symlink_to("a")
    replace_files({tmp_path / "link": b"new"})
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o640
    assert ((tmp_path / "a").read_bytes(), (tmp_path / "link").is_symlink()) == (b"new", True)


def test_one_file_that_cannot_be_written_keeps_all_as_they_were(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(LookupError, match="b: cannot write: no such file"):
        replace_files({tmp_path / "a": b"new", tmp_path / "no" / "b": b""}, LookupError)
    with pytest.raises(LookupError, match="a is not a folder"):
        prepare_to_write(tmp_path / "a" / "b", LookupError)
    assert [it.read_bytes() for it in tmp_path.iterdir()] == [b"old"]
