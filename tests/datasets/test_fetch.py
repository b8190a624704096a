"""The fetchers, against a server on loopback."""

import bz2
import functools
import hashlib
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from pennylane_swaptest import datasets
from pennylane_swaptest.datasets import fetch

TASK = datasets.UCI_TASKS[0]
FILES = {
    f"uci/{TASK}.csv": b"a,b,class\n1,2.5,-1\n3,4,1\n",
    "ijcnn1/ijcnn1.trn.bz2": bz2.compress(b"-1.0 1:0.5 22:2\n"),
    "ijcnn1/ijcnn1.tst.bz2": bz2.compress(b"1.0 3:7\n"),
}


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    folder = tmp_path / "served"
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        monkeypatch.setitem(fetch.CHECKSUMS, name, hashlib.sha256(content).hexdigest())
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        for name in "uci", "ijcnn1":
            monkeypatch.setitem(
                fetch._SOURCES, name, f"http://127.0.0.1:{server.server_port}/{name}"
            )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(fetch, "fetch_openml", None)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


def test_downloads_once(served, tmp_path):
    assert len(datasets.UCI_TASKS) == 21
    for _ in range(2):
        X, y = datasets.fetch_uci(TASK, data_home=tmp_path / "home")
        assert X.tolist() == [[1, 2.5], [3, 4]] and y.tolist() == [-1, 1]
        (served / "uci" / f"{TASK}.csv").unlink(missing_ok=True)


def test_ijcnn1_parts(tmp_path):
    X, y = datasets.fetch_ijcnn1("all", data_home=tmp_path)
    assert X.shape == (2, 22) and (X[0, 21], X[1, 2]) == (2, 7) and y.tolist() == [-1, 1]
    assert datasets.fetch_ijcnn1("test", data_home=tmp_path)[1].tolist() == [1]


def test_changed_file_is_refused_and_kept(served):
    path = served / "uci" / f"{TASK}.csv"
    path.write_text("mine")
    with pytest.raises(ValueError, match="wrong checksum"):
        datasets.fetch_uci(TASK, data_home=served)
    assert path.read_text() == "mine"


@pytest.mark.parametrize("task", datasets.UCI_TASKS[:2], ids=["altered", "missing"])
def test_failed_download_says_what_to_put_where(served, tmp_path, task):
    (served / "uci" / f"{TASK}.csv").write_text("altered")
    with pytest.raises(OSError, match=f"Cannot download http.*Put that file at .*{task}.csv"):
        datasets.fetch_uci(task, data_home=tmp_path)
    assert not list((tmp_path / "uci").iterdir())


def test_unknown_names():
    with pytest.raises(ValueError, match="task must be"):
        datasets.fetch_uci("iris")
    with pytest.raises(ValueError, match="subset must be"):
        datasets.fetch_ijcnn1("validation")


def test_mnist_prefers_the_sample_in_the_folder(tmp_path, monkeypatch):
    full = np.ones((3, 784), int), np.array(["5", "0", "4"], object)
    monkeypatch.setattr(fetch, "fetch_openml", lambda **_: full)
    assert datasets.fetch_mnist(data_home=tmp_path)[1].tolist() == [5, 0, 4]
    sample = tmp_path / "mnist_5k.csv.gz"
    np.savetxt(sample, np.full((2, 785), 7), "%d", ",")
    X, y = datasets.fetch_mnist(data_home=tmp_path)
    assert X.shape == (2, 784) and y.tolist() == [7, 7]
    sample.write_bytes(sample.read_bytes()[:-9])
    with pytest.raises(ValueError, match="Cannot read"):
        datasets.fetch_mnist(data_home=tmp_path)
