import gzip
import zipfile

import pytest

from graphpred import InputError
from graphpred.files import open_archive, open_text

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
