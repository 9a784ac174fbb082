import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import networkx as nx
import numpy as np
import pytest
from tu_files import rings_and_stars, tu_parts, write_tu

from graphpred import InputError, read_tu, tu

PARTS = {
    "A": "1, 2\n2, 1\n1, 2\n3, 4\n",
    "graph_indicator": "1\n1\n2\n2\n2\n",
    "graph_labels": "-1\n1\n",
    "node_labels": "0, 7\n3, 7\n0, 8\n0, 7\n3, 7\n",
    "node_attributes": "0.5\n1.5\n2\n3\n4e-1\n",
    "edge_labels": "0\n0\n0\n1\n",
    "edge_attributes": "2.5, 1\n2.5, 1\n2.5, 1\n-1, 0\n",
}


def check_toy(path):
    (first, second), labels = read_tu(path)
    assert labels.tolist() == [-1, 1]
    assert first.adjacency.tolist() == [[0, 1], [1, 0]]
    assert first.node_features.tolist() == [[1, 0, 1, 0, 0.5], [0, 1, 1, 0, 1.5]]
    assert first.edge_features[0, 1].tolist() == [1, 0, 2.5, 1]
    assert second.adjacency.tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0]]
    assert second.edge_features[0, 1].tolist() == [0, 1, -1, 0]


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(", ", ",").rstrip(),
        lambda text: text.replace(", ", "\t"),
        lambda text: text.replace(", ", ";").replace(".", ",").replace("\n", ";\n"),
    ],
)
def test_a_folder_and_its_zip_are_read_alike(tmp_path, respell):
    folder = write_tu(tmp_path / "TOY", {part: respell(text) for part, text in PARTS.items()})
    (folder / "._TOY_A.txt").write_bytes(b"\0\5")
    check_toy(folder)
    check_toy(shutil.make_archive(tmp_path / "toy", "zip", tmp_path, "TOY"))


def test_graphs_equal_those_written(tmp_path):
    written = [nx.gnp_random_graph(n, 0.4, seed=n) for n in range(1, 9)]
    graphs, _ = read_tu(write_tu(tmp_path / "T", tu_parts(written, [0] * 8)), node_labels=False)
    for graph, original in zip(graphs, written, strict=True):
        np.testing.assert_array_equal(graph.adjacency, nx.to_numpy_array(original))
        np.testing.assert_array_equal(graph.node_features[:, 0], graph.adjacency.sum(axis=1) / 2)


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("A", "1, 2\n\n2, x\n", "TOY_A.txt, line 3: expected 2 whole numbers"),
        ("A", "1, 2, 3\n", "line 1: expected 2"),
        ("A", "1, 9\n", "edge 1 names a node outside"),
        ("A", "1, 2\n2, 3\n", "edge 2 joins two different graphs"),
        ("node_attributes", "1\n2\nnan\n4\n5\n", "line 3: expected 1 finite number"),
        ("node_attributes", "1, #N/A\n" * 5, "line 1: expected 2 finite numbers"),
        ("node_labels", "1\n2\n", "2 rows for 5 nodes"),
        ("graph_labels", "1\n", "1 rows for 2 graphs"),
        ("graph_labels", "1\n0.5\n", "line 2: expected 1 whole"),
        ("graph_indicator", "", "must list graphs"),
    ],
)
def test_faults_are_named(tmp_path, part, text, message):
    with pytest.raises(InputError, match=message):
        read_tu(write_tu(tmp_path / "TOY", PARTS | {part: text}))


def test_limits(tmp_path):
    with pytest.raises(InputError, match="graph 1 has 5,001 nodes"):
        read_tu(write_tu(tmp_path / "a", {"A": "", "graph_indicator": "1\n" * 5001}))
    many = "".join(f"{number}\n" * 5000 for number in range(1, 30))
    with pytest.raises(InputError, match="the limit is 4 GiB"):
        read_tu(write_tu(tmp_path / "b", {"A": "", "graph_indicator": many}))


def test_a_graph_without_nodes_is_reported(tmp_path, caplog):
    parts = {"A": "", "graph_indicator": "1\n3\n", "graph_labels": "5\n6\n7\n"}
    assert read_tu(write_tu(tmp_path / "TOY", parts))[1].tolist() == [5, 7]
    assert "without nodes: [2]" in caplog.text


def test_a_layout_encodes_another_set_the_same_way(tmp_path, caplog):
    layout = tu.load_tu(write_tu(tmp_path / "a", PARTS)).layout
    other = write_tu(tmp_path / "b", PARTS | {"node_labels": "3, 8\n" * 4 + "5, 8\n"})
    features = tu.load_tu(other, layout).graphs[1].node_features
    assert features[:, :4].tolist() == [[0, 1, 0, 1], [0, 1, 0, 1], [0, 0, 0, 1]]
    assert "[5] were not seen" in caplog.text
    (other / "TOY_edge_labels.txt").unlink()
    with pytest.raises(InputError, match="edge_labels file with 1 column"):
        tu.load_tu(other, layout)


def test_published_sets(shared_data):
    graphs, labels = read_tu(shared_data / "tu/MUTAG.zip")
    assert (len(graphs), (labels == 1).sum()) == (188, 125)
    assert sum(graph.adjacency.sum() for graph in graphs) == 2 * 3721
    graphs, _ = read_tu(shared_data / "tu/Cuneiform.zip")
    assert all((graph.node_features[:, :7].sum(axis=1) == 2).all() for graph in graphs)


def test_download(tmp_path, command, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    write_tu(tmp_path / "TOY", tu_parts(*rings_and_stars()))
    shutil.make_archive(tmp_path / "TOY", "zip", tmp_path, "TOY")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        fetched, missing, odd = (
            command("download", "tu", name, "--url", url) for name in ("TOY", "NONE", "a/b")
        )
        server.shutdown()
    assert len(read_tu(fetched.out.strip())[0]) == 12
    assert missing.code == 1 and "404" in missing.err
    assert odd.code == 1 and "not the name of a TU set" in odd.err


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("graphpred.files.MAX_LINE_CHARACTERS", 100)
    (tmp_path / "S_A.txt").write_text("1, 2" + " " * 200)
    (tmp_path / "S_graph_indicator.txt").write_text("1\n1\n")
    with pytest.raises(InputError, match="a line of over 100 characters"):
        read_tu(tmp_path)
