"""Bring a public archive into the user's cache."""

import hashlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from graphpred.errors import InputError
from graphpred.files import cache_dir, open_archive

_TIMEOUT_SECONDS = 60


def download_archive(url: str, name: str) -> Path:
    """The cached copy of the zip archive at `url`, fetched first if there is none.

    Each address has its own copy. A download is kept only if it is a whole, undamaged archive.
    """
    import pooch

    if urlsplit(url).scheme not in ("http", "https"):
        raise InputError(f"{url} is not an http or https address")
    fetch = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**20)

    def fetch_and_check(address: str, draft: str, registry: Any) -> None:
        fetch(address, draft, registry)
        try:
            with open_archive(draft) as archive:
                damaged = archive.testzip()
        except InputError as error:
            raise InputError(str(error).replace(draft, url)) from error
        if damaged:
            raise InputError(f"{url} is damaged at {damaged}")

    folder = cache_dir() / "downloads" / hashlib.sha256(url.encode()).hexdigest()[:12]
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, None, name, folder, downloader=fetch_and_check))
    except OSError as error:  # which includes every error of requests
        raise InputError(f"cannot download {url}: {error}") from error
