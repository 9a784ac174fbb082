import gzip
import os
import zipfile

import pytest

from graphpred import InputError
from graphpred.files import open_archive, open_text
from graphpred.output import atomic_write

TEXT = ["CCO café\n", "CCN β\n"]


def lines_of(path):
    with open_text(path) as lines:
        return list(lines)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["a.smi", "A.SMI.GZ"])
def test_text_is_the_same_however_it_was_saved(tmp_path, encoding, end, name):
    data = "".join(TEXT).replace("\n", end).encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("GZ") else data)
    assert lines_of(tmp_path / name) == TEXT


def test_windows_1252(tmp_path):
    (tmp_path / "a").write_bytes("CCO café – 5 µg\n".encode("cp1252"))
    assert lines_of(tmp_path / "a") == ["CCO café – 5 µg\n"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.gz", gzip.compress(b"CCO\n" * 99)[:-12], "cut off"),
        ("a.gz", b"CCO\n", "damaged"),
        ("a.smi", bytes(range(256)) * 9, "not a text file"),
    ],
    ids=["cut off", "not packed", "binary"],
)
def test_what_is_not_text_is_refused(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause):
        lines_of(tmp_path / name)


def test_an_archive_is_measured_before_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", bytes(1001))
    with open_archive(tmp_path / "a.zip", 1001) as archive:
        assert archive.namelist() == ["a"]
    with pytest.raises(InputError, match="the limit"), open_archive(tmp_path / "a.zip", 1000):
        pass


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    (tmp_path / "a").write_text("old")
    with pytest.raises(failure), atomic_write(tmp_path / "a") as stream:
        stream.write("new")
        raise failure
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_a_write_follows_a_link_and_keeps_the_permissions(tmp_path):
    (tmp_path / "a").touch(0o600)
    (tmp_path / "link").symlink_to("a")
    with atomic_write(tmp_path / "link") as stream:
        stream.write("new")
    assert (tmp_path / "a").read_text() == "new"
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    end = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    with atomic_write(tmp_path / "pipe") as stream:
        stream.write("new")
    assert os.read(end, 9) == b"new"
    os.close(end)
