import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from graphpred.download import download_archive
from graphpred.errors import InputError


def archive_bytes():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("lab/MSBNK-1.txt", "ACCESSION: 1\n" * 200)
    return buffer.getvalue()


ARCHIVE = archive_bytes()
#: For each path: the body, and the length that the server announces.
ANSWERS = {
    "/whole": (ARCHIVE, len(ARCHIVE)),
    "/cut": (ARCHIVE[:1000], len(ARCHIVE)),
    "/cut-without-length": (ARCHIVE[:1000], None),
    "/damaged": (ARCHIVE.replace(b"ACCESSION", b"ACCESSIOM", 1), len(ARCHIVE)),
    "/login-page": (b"<html></html>", 13),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body, length = ANSWERS.get(self.path, (b"", 0))
        self.send_response(200 if body else 404)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHPRED_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def test_the_command_downloads_once_and_prints_the_path(server, command):
    runs = [command("download", "massbank", "--url", f"{server.url}/whole") for _ in range(2)]
    with open(runs[1].out.strip(), "rb") as stream:
        assert stream.read() == ARCHIVE
    assert server.requests == ["/whole"]


@pytest.mark.parametrize("path", [*list(ANSWERS)[1:], "/missing"])
def test_nothing_is_kept_of_a_bad_download(server, tmp_path, path):
    with pytest.raises(InputError, match=path):
        download_archive(server.url + path, "data.zip")
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]
