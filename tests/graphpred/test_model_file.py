import io
import json
import zipfile

import numpy as np
import pytest

import chem
import graphpred
from graphpred import Graph, InputError, SketchedILE
from graphpred.model_file import Saveable


@pytest.fixture
def saved(tmp_path):
    graphs = [Graph(np.eye(n)) for n in (1, 2, 3)]
    SketchedILE().fit([[1], [2], [3]], graphs).save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in (members | {name: content}).items():
            archive.writestr(member, data)


def test_damage_anywhere_is_named_or_harmless(saved):
    whole, expected = saved.read_bytes(), SketchedILE.load(saved).weights([[2]])
    refused = 0
    for position in range(0, len(whole), 37):
        flipped = whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :]
        for content in (flipped, whole[:position]):
            saved.write_bytes(content)
            try:
                np.testing.assert_array_equal(SketchedILE.load(saved).weights([[2]]), expected)
            except InputError:
                refused += 1
    assert refused > len(whole) / 37


def test_pickles_are_never_read(saved):
    stream = io.BytesIO()
    np.save(stream, np.array([{}], object))
    rewrite(saved, "1.npy", stream.getvalue())
    with pytest.raises(InputError, match="allow_pickle"):
        SketchedILE.load(saved)


def test_a_newer_format_and_another_kind_are_named(saved):
    with pytest.raises(InputError, match="holds a SketchedILE, not a Graph"):
        Graph.load(saved)
    rewrite(saved, "header.json", json.dumps({"format": 99, "kind": "SketchedILE"}))
    with pytest.raises(InputError, match="newer graphpred"):
        SketchedILE.load(saved)


def test_a_failed_save_leaves_the_old_model(saved):
    before = saved.read_bytes()
    model = SketchedILE(np.inner).fit(np.ones((1, 1)), [Graph([[0]])])
    with pytest.raises(InputError, match="never code"):
        model.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_no_two_saveable_classes_share_a_name():
    def family(base):
        return {base}.union(*map(family, base.__subclasses__()))

    assert all(getattr(package, name) for package in (graphpred, chem) for name in package.__all__)
    ours = [
        kind for kind in family(Saveable) if kind.__module__.startswith(("graphpred.", "chem."))
    ]
    assert len({kind.__name__ for kind in ours}) == len(ours) > 10
