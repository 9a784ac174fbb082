"""Model files: a zip archive of one JSON document and .npy arrays. Loading one runs no code."""

import dataclasses
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Self

import numpy as np
from scipy import sparse

from graphpred.errors import InputError
from graphpred.files import StrPath, open_archive
from graphpred.output import atomic_write

FORMAT_VERSION = 2
_CLASSES: dict[str, type["Saveable"]] = {}


class Saveable:
    """Gives `save` and `load` to an estimator or a dataclass.

    What is saved is the constructor's arguments and the public attributes whose names end in
    ``_``. They may hold scalars, arrays, sparse matrices, lists, tuples, dicts and other
    `Saveable` objects.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        _CLASSES.setdefault(cls.__name__, cls)

    def save(self, path: StrPath) -> None:
        """Write the object to one file, which replaces `path` only once it is whole."""
        header = {
            "format": FORMAT_VERSION,
            "kind": type(self).__name__,
            "written_by": version("graphpred"),
        }
        with atomic_write(path, "wb") as stream, zipfile.ZipFile(stream, "w") as archive:
            archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(header))
            document = json.dumps(_encode(self, archive))
            archive.writestr(zipfile.ZipInfo("model.json"), document, zipfile.ZIP_DEFLATED, 1)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` wrote."""
        with _open_model(path) as (archive, kind):
            if not issubclass(_CLASSES.get(kind, object), cls):
                raise InputError(f"{path} holds a {kind}, not a {cls.__name__}")
            return _decode(json.loads(archive.read("model.json")), archive)

    def _saved_parameters(self) -> dict[str, Any]:
        if dataclasses.is_dataclass(self):
            return {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if f.init}
        return self.get_params(deep=False) if hasattr(self, "get_params") else {}


def model_kind(path: StrPath) -> str:
    """The name of the class whose `load` opens this file."""
    with _open_model(path) as (_, kind):
        return kind


@contextmanager
def _open_model(path: StrPath) -> Iterator[tuple[zipfile.ZipFile, str]]:
    with open_archive(path) as archive:
        try:
            header = json.loads(archive.read("header.json"))
            if header["format"] > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer graphpred; upgrade to open it")
            yield archive, str(header["kind"])
        except (InputError, zipfile.BadZipFile):
            raise
        except Exception as error:  # damage can surface as any error of json, numpy or zipfile
            raise InputError(f"{path} is damaged or not a graphpred model ({error!r})") from error


def _encode(value: Any, archive: zipfile.ZipFile) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, list):
        return [_encode(item, archive) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), archive)}
    if isinstance(value, dict):
        return {"dict": _encode([list(value), list(value.values())], archive)}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": _encode([value.ravel().tolist(), value.shape], archive)}
    if isinstance(value, np.ndarray):
        name = f"{len(archive.filelist)}.npy"
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"array": name}
    if sparse.issparse(value):
        rows = value.tocsr()
        return {"sparse": _encode([(rows.data, rows.indices, rows.indptr), rows.shape], archive)}
    if isinstance(value, Saveable):
        state = {name: item for name, item in vars(value).items() if _is_fitted_attribute(name)}
        parts = [type(value).__name__, value._saved_parameters(), state]
        return {"object": _encode(parts, archive)}
    raise InputError(f"{value!r} cannot be saved: a model file holds data, never code")


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        is_nested = not {list, dict}.isdisjoint(map(type, value))
        return [_decode(item, archive) for item in value] if is_nested else value
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    match tag, _decode(content, archive):
        case "tuple", items:
            return tuple(items)
        case "dict", [keys, values]:
            return dict(zip(keys, values, strict=True))
        case "objects", [items, shape]:
            return np.fromiter(items, object, len(items)).reshape(shape)
        case "array", name:
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case "sparse", [parts, shape]:
            matrix = sparse.csr_array(parts, shape=shape)
            matrix.check_format()
            return matrix
        case "object", [name, parameters, state] if all(map(_is_fitted_attribute, state)):
            restored = _CLASSES[name](**parameters)
            vars(restored).update(state)
            return restored
    raise ValueError(f"unknown entry {tag}")


def _is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
