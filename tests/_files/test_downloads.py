"""Against a server on loopback."""

import hashlib
import io
import shutil
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import visgauge
from tests.hpatches.samples import contents
from visgauge import InputError, datasets, hpatches
from visgauge._files import archives, downloads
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
        answer = self.server.answers.get(self.path, (404, {}, b""))
        status, headers, body = answer(self.headers) if callable(answer) else answer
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

        def publish(name, *files):
            """`files` are (path, checksum)."""
            here = [datasets.Archive(started.address + path, checksum) for path, checksum in files]
            monkeypatch.setitem(datasets.DATASETS, name, replace(datasets.DATASETS[name], archives=here))

        started.publish = publish
        publish("hpatches-patches", ("/release", None))
        monkeypatch.setattr(downloads, "_BACKOFF", 0)
        monkeypatch.setattr(downloads, "_BACKOFF_AFTER_PROGRESS", 0)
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
        ((302, {"Location": "/release"}, b""), "redirects"),
        ((503, {}, b""), "503"),
        ((200, {"Content-Length": None}, WHOLE[:9000]), "is cut short, damaged or not"),
        ((200, {}, b"<html>Sign in</html>"), "not a zip or tar archive"),
        ((200, {}, zipped(dict([*RELEASE.items()][:-1]))), "is not hpatches-patches.*missing: t5.png"),
        ((200, {}, zipped({"notes.txt": b""})), "is not hpatches-patches"),
        ((200, {"Content-Length": 2**40}, b"PK"), "larger than the limit"),
    ],
    ids=["refused", "loop", "busy", "cut unannounced", "a page", "a stack missing", "other content", "huge"],
)
def test_a_failed_download_leaves_nothing_and_names_the_way_round(server, tmp_path, answer, message):
    server.answers = {"/release": answer}
    with pytest.raises(InputError, match=f"(?s){message}.*--from FILE"):
        visgauge.download("hpatches-patches")
    assert not any((tmp_path / "cache").iterdir())


PHOTOS = {"images/1.jpg": encode(np.random.default_rng(0).integers(0, 256, (65, 65, 3), np.uint8), ".jpg")}
MASKS = {"ground_truth_mask/1.png": PATCH}
SMALL = zipped(PHOTOS | MASKS)


class Unsteady:
    """Serves a file with ranges. Each answer sends at most the next of `allowances` bytes, where 0 is a 503."""

    def __init__(self, content, allowances, has_ranges=True):
        self.content, self.allowances, self.has_ranges, self.starts = content, list(allowances), has_ranges, []

    def __call__(self, asked):
        allowance = self.allowances.pop(0) if self.allowances else len(self.content)
        if not allowance:
            return 503, {}, b""
        size, start = len(self.content), 0
        headers = {"ETag": f'"{hashlib.sha256(self.content).hexdigest()}"'}
        if self.has_ranges and asked["Range"] and asked["If-Range"] == headers["ETag"]:
            start = int(asked["Range"].removeprefix("bytes=").removesuffix("-"))
            headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        self.starts.append(start)
        if start == size:
            return 416, {"Content-Range": f"bytes */{size}"}, b""
        return 206 if start else 200, headers | {"Content-Length": size - start}, self.content[start:][:allowance]


def installed(folder):
    return {path.as_posix(): content for path, content in contents(folder).items()}


@pytest.mark.parametrize(("has_ranges", "starts"), [(True, list(range(0, 801, 100))), (False, [0] * 3)])
def test_a_broken_transfer_goes_on_where_it_stopped(server, tmp_path, has_ranges, starts):
    server.answers["/all"] = served = Unsteady(SMALL, [0, 0, *[100] * (len(starts) - 1)], has_ranges)
    assert installed(visgauge.download("DUTS-TE", tmp_path, source=f"{server.address}/all")) == PHOTOS | MASKS
    assert served.starts == starts


@pytest.mark.parametrize("is_replaced", [False, True])
def test_the_next_command_goes_on_unless_the_file_has_changed(server, tmp_path, is_replaced):
    server.publish("ECSSD", ("/photos", None), ("/masks", None))
    photos, masks = Unsteady(zipped(PHOTOS), []), Unsteady(zipped(MASKS), [90, *[0] * 5])
    server.answers = {"/photos": photos, "/masks": masks}
    with pytest.raises(InputError, match=r"after 90 bytes.*Run the command again"):
        visgauge.download("ECSSD", tmp_path)
    assert not (tmp_path / "ECSSD").exists()
    if is_replaced:
        masks.content = tarred(MASKS)
    assert installed(visgauge.download("ECSSD", tmp_path)) == PHOTOS | MASKS
    assert (photos.starts, masks.starts) == ([0, len(photos.content)], [0, 0 if is_replaced else 90])
    assert [path.name for path in tmp_path.iterdir()] == ["ECSSD"]


def test_a_checksum_is_enforced_unless_the_copy_is_the_users(server, tmp_path, caplog):
    server.answers["/all"] = (200, {}, SMALL)
    server.publish("DUTS-TE", ("/all", hashlib.sha256(b"another").hexdigest()))
    with pytest.raises(InputError, match=r"(?s)checksum is not the known one.*--from FILE.*trusted"):
        visgauge.download("DUTS-TE", tmp_path)
    assert not any(tmp_path.iterdir())
    assert visgauge.download("DUTS-TE", tmp_path, source=f"{server.address}/all").is_dir()
    assert "not that of a published archive" in caplog.text
    server.publish("DUTS-TR", ("/all", hashlib.sha256(SMALL).hexdigest()))
    assert visgauge.download("DUTS-TR", tmp_path).is_dir()


def test_two_downloads_at_once_fetch_one_copy(server, tmp_path):
    server.answers["/all"] = (200, {}, SMALL)
    server.publish("DUTS-TE", ("/all", None))
    with ThreadPoolExecutor(2) as pool:
        folders = list(pool.map(visgauge.download, ["DUTS-TE"] * 2))
    assert (server.asked, installed(folders[1])) == (["/all"], PHOTOS | MASKS)


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("inside", ["", "ECSSD/", "data/ECSSD/"])
def test_a_dataset_is_whole_only_with_all_its_archives(command, tmp_path, pack, inside):
    for name, files in (("photos", PHOTOS), ("masks", MASKS)):
        (tmp_path / name).write_bytes(
            pack({inside + path: each for path, each in files.items()} | {"__MACOSX/._1": b""})
        )
    photos, masks = (["--from", tmp_path / name] for name in ("photos", "masks"))
    for given, message in ((photos, "lacks 1 mask"), (masks, "lacks 1 photo"), (photos * 2, "as an earlier")):
        finished = command("download", "ECSSD", *given, "--out", tmp_path)
        assert (finished.status, message in finished.err, "ground_truth_mask.zip" in finished.err) == (1, True, True)
    assert command("download", "ECSSD", *photos, *masks, "--out", tmp_path).status == 0
    assert installed(tmp_path / "ECSSD") == PHOTOS | MASKS
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ECSSD", "masks", "photos"]
    shutil.rmtree(tmp_path / "ECSSD/ground_truth_mask")
    assert "already exists, but is not ECSSD" in command("download", "ECSSD", *masks, "--out", tmp_path).err


def test_pascal_s_is_taken_out_of_its_own_archive(tmp_path):
    [photo] = PHOTOS.values()
    files = {"imgs/pascal/1.jpg": photo, "masks/pascal/1.png": PATCH, "imgs/ft/2.jpg": photo, "masks/ft/2.png": PATCH}
    (tmp_path / "salObj.zip").write_bytes(
        zipped({f"datasets/{name}": each for name, each in files.items()} | {"code/a.m": b""})
    )
    folder = visgauge.download("PASCAL-S", tmp_path, source=tmp_path / "salObj.zip")
    assert installed(folder) == {"images/1.jpg": photo, "masks/1.png": PATCH}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("HKU-IS", b"Rar!\x1a\x07\x00", "is a RAR archive.*Unpack it with"),
        ("SOD", zipped({"SOD/DB/SO3096.mat": b""}), "boundaries as .mat files.*Get the masks"),
        ("DUTS-TE", zipped(PHOTOS), "is not DUTS-TE"),
    ],
    ids=["RAR", "boundaries", "photos only"],
)
def test_an_archive_that_cannot_be_used_is_not_called_damaged(tmp_path, name, content, message):
    (tmp_path / "archive").write_bytes(content)
    with pytest.raises(InputError, match=f"(?s)^(?!.*damaged).*{message}"):
        visgauge.download(name, tmp_path / "out", source=tmp_path / "archive")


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
    monkeypatch.setattr(archives, limit, 100)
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
