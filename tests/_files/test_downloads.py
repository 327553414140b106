"""Against a server on loopback."""

import io
import shutil
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import visgauge
from tests.hpatches.samples import contents
from visgauge import InputError, datasets, hpatches
from visgauge._files import downloads
from visgauge._files.images import encode

PATCH = encode(np.zeros((65, 65), np.uint8))
RELEASE = {
    f"hpatches-release/{sequence}/{stack}.png": PATCH
    for sequence in hpatches.OFFICIAL_SPLITS["full"].test
    for stack in hpatches.STACKS
}


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files, kind=tarfile.REGTYPE):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.type, member.linkname = len(data), kind, ".."
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, headers, body = self.server.answers.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as started:
        started.answers, started.asked, started.address = {}, [], f"http://127.0.0.1:{started.server_port}"
        threading.Thread(target=started.serve_forever, args=[0.01], daemon=True).start()
        patches = replace(datasets.DATASETS["hpatches-patches"], address=f"{started.address}/release")
        monkeypatch.setitem(datasets.DATASETS, "hpatches-patches", patches)
        monkeypatch.setenv("VISGAUGE_TASKS_ADDRESS", started.address)
        monkeypatch.setenv("VISGAUGE_CACHE", str(tmp_path / "cache"))
        yield started
        started.shutdown()


def test_a_redirected_download_goes_to_the_cache_once(server, command, tmp_path):
    server.answers = {"/release": (302, {"Location": "/moved"}, b""), "/moved": (200, {}, zipped(RELEASE))}
    for _ in range(2):
        finished = command("download", "hpatches-patches")
        assert (finished.status, finished.out) == (0, f"{tmp_path / 'cache/hpatches-patches'}\n")
        assert "Balntas" in finished.err
    assert server.asked == ["/release", "/moved"]
    assert (tmp_path / "cache/hpatches-patches/v_bird/t5.png").read_bytes() == PATCH
    assert len(contents(tmp_path)) == len(RELEASE)


WHOLE = zipped(RELEASE)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((403, {}, b"no"), "403"),
        ((302, {"Location": "/release"}, b""), "302"),
        ((200, {"Content-Length": len(WHOLE)}, WHOLE[:9000]), "cut short, at 9,000 of"),
        ((200, {"Content-Length": None}, WHOLE[:9000]), "is cut short, damaged or not"),
        ((200, {}, b"<html>Sign in</html>"), "not a zip or tar archive"),
        ((200, {}, zipped(dict([*RELEASE.items()][:-1]))), "is not hpatches-patches.*missing: t5.png"),
        ((200, {}, zipped({"notes.txt": b""})), "is not hpatches-patches"),
        ((200, {"Content-Length": 2**40}, b"PK"), "larger than the limit"),
    ],
    ids=["refused", "loop", "cut", "cut unannounced", "a page", "a stack missing", "other content", "huge"],
)
def test_a_failed_download_leaves_nothing_and_names_the_way_round(server, tmp_path, answer, message):
    server.answers = {"/release": answer}
    with pytest.raises(InputError, match=f"(?s){message}.*--from FILE"):
        visgauge.download("hpatches-patches")
    assert not any((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("inside", ["", "ECSSD/", "data/ECSSD/"])
def test_an_archive_fetched_by_hand(command, tmp_path, pack, inside):
    files = {f"{inside}{name}": PATCH for name in ("images/1.jpg", "ground_truth_mask/1.png")}
    (tmp_path / "archive").write_bytes(pack(files | {"__MACOSX/._1": b""}))
    assert "cse.cuhk.edu.hk" in command("download", "ECSSD", "--out", tmp_path).err
    assert command("download", "ECSSD", "--from", tmp_path / "archive", "--out", tmp_path).status == 0
    assert (tmp_path / "ECSSD/ground_truth_mask/1.png").read_bytes() == PATCH
    assert (tmp_path / "archive").exists()


def test_a_folder_that_is_there_is_never_replaced(command, tmp_path):
    (tmp_path / "SOD").mkdir()
    (tmp_path / "SOD/mine.txt").write_text("mine")
    (tmp_path / "archive").write_bytes(zipped({"masks/1.png": PATCH}))
    finished = command("download", "SOD", "--from", tmp_path / "archive", "--out", tmp_path)
    assert (finished.status, "already exists" in finished.err) == (1, True)
    assert [path.name for path in (tmp_path / "SOD").iterdir()] == ["mine.txt"]


@pytest.mark.parametrize(
    "pack",
    [
        lambda outside: zipped({"masks/1.png": PATCH, "../../../escaped": b""}),
        lambda outside: zipped({r"..\escaped": b""}),
        lambda outside: zipped({str(outside): b""}),
        lambda outside: tarred({"masks/../../../../escaped": b""}),
        lambda outside: tarred({"masks": b""}, tarfile.SYMTYPE),
        lambda outside: tarred({"masks": b""}, tarfile.LNKTYPE),
    ],
)
def test_an_archive_cannot_write_outside_its_folder(tmp_path, pack):
    (tmp_path / "archive").write_bytes(pack(tmp_path / "escaped"))
    with pytest.raises(InputError, match="is a link or leads out"):
        visgauge.download("SOD", tmp_path / "out", source=tmp_path / "archive")
    assert [path.name for path in contents(tmp_path)] == ["archive"]


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_FILES"])
def test_an_archive_past_a_limit_is_not_unpacked(tmp_path, monkeypatch, pack, limit):
    monkeypatch.setattr(downloads, limit, 100)
    (tmp_path / "archive").write_bytes(pack(RELEASE))
    with pytest.raises(InputError, match="more than the limit"):
        visgauge.download("hpatches-patches", tmp_path, source=tmp_path / "archive")
    assert [path.name for path in tmp_path.iterdir()] == ["archive"]


def test_the_list(command):
    lines = command("download").out.splitlines()[2:]
    assert [line.split()[0] for line in lines] == list(datasets.DATASETS)
    assert all("http" in line for line in lines)


def test_official_lists_are_fetched_on_first_use_and_checked(server, data, tmp_path):
    lists = {f"/{path.name}": path.read_bytes() for path in (data / "hpatches/tasks").glob("retr_*")}
    random = np.random.default_rng(0)
    stacks = dict.fromkeys(hpatches.OFFICIAL_SPLITS["a"].test, random.random((16, 2000, 2), np.float32))
    server.answers = {name: (200, {}, content.replace(b"1", b"2", 1)) for name, content in lists.items()}
    with pytest.raises(InputError, match=r"(?s)checksum differs.*--task-lists"):
        hpatches.evaluate(stacks, tasks="retrieval")
    assert not contents(tmp_path)
    server.answers, server.asked = {name: (200, {}, content) for name, content in lists.items()}, []
    first, second = (hpatches.evaluate(stacks, tasks="retrieval") for _ in range(2))
    assert sorted(server.asked) == sorted(lists)
    assert first.dataset().details["official"]
    given = hpatches.evaluate(stacks, tasks="retrieval", task_lists=data / "hpatches/tasks")
    assert first.scores() == second.scores() == given.scores()
    # A cached list that has been damaged since must not be scored.
    shutil.copy(*sorted((tmp_path / "cache/hpatches-tasks").iterdir()))
    with pytest.raises(InputError, match="has changed since it was fetched"):
        hpatches.evaluate(stacks, tasks="retrieval")
