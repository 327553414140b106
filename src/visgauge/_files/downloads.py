"""Fetching files over HTTP. A transfer that breaks is tried again, and goes on where it stopped."""

import os
import re
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO

from platformdirs import user_cache_path

from visgauge._files.archives import MAX_BYTES
from visgauge._runtime.workers import Workers
from visgauge.errors import InputError, blaming

if TYPE_CHECKING:
    from requests import Response

_CHUNK = 2**20
_PATIENCE = 20
# Tries in a row that bring nothing. The pauses between them double, from twice the backoff in seconds.
_RETRIES = 4
_BACKOFF = 0.1
_BACKOFF_AFTER_PROGRESS = 1.0
_PASSING_FAULTS = (408, 429, 500, 502, 503, 504)


def cache_folder() -> Path:
    return Path(os.environ.get("VISGAUGE_CACHE") or user_cache_path("visgauge"))


def fetched(address: str, limit: int, *, progress: bool = False) -> bytes:
    """The content of a small file."""
    with TemporaryDirectory() as folder:
        fetch(address, Path(folder, "content"), limit, progress=progress)
        return Path(folder, "content").read_bytes()


def fetch(address: str, path: Path, limit: int = MAX_BYTES, *, progress: bool = False) -> None:
    """Complete the file at `path`, which may hold the start of the content from an earlier call.

    A second file beside it names the server's version of the content, so that two versions are never joined.
    """
    # Imported here, since they would slow the start of every evaluation.
    import requests
    from urllib3 import Retry, exceptions

    if not address.lower().startswith(("http://", "https://")):
        raise InputError(f"{address}: is not an HTTP or HTTPS address")
    passing = (requests.ConnectionError, requests.HTTPError, requests.Timeout, exceptions.HTTPError)
    retries = Retry(_RETRIES, backoff_factor=_BACKOFF)
    with blaming(address), path.open("ab") as file:
        furthest = file.tell()
        while True:
            try:
                return _transfer(address, file, path.with_suffix(".version"), limit, progress)
            except passing as error:
                if file.tell() > furthest:
                    furthest = file.tell()
                    retries = Retry(_RETRIES, backoff_factor=_BACKOFF_AFTER_PROGRESS)
                try:
                    retries = retries.increment("GET", error=error)
                except exceptions.MaxRetryError:
                    raise InputError(f"the download failed after {file.tell():,} bytes ({error})") from None
                retries.sleep()
            except requests.RequestException as error:
                raise InputError(f"the download failed ({error})") from None


def _transfer(address: str, file: BinaryIO, version: Path, limit: int, progress: bool) -> None:
    import requests

    # Ranges count the bytes as they are sent, so those must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"}
    if file.tell():
        headers["Range"] = f"bytes={file.tell()}-"
        if version.exists():
            headers["If-Range"] = version.read_text("latin-1")
    with requests.get(address, headers=headers, stream=True, timeout=_PATIENCE) as response:
        status = response.status_code
        if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and file.tell():
            if response.headers.get("Content-Range") != f"bytes */{file.tell()}":
                file.truncate(file.seek(0))
                _transfer(address, file, version, limit, progress)
            return
        if status in _PASSING_FAULTS:
            response.raise_for_status()
        if status not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
            raise InputError(f"the server answered {status} {response.reason}")
        _place(response, file, version)
        remaining = response.raw.length_remaining or 0
        megabytes = _copied(response, file, file.tell() + remaining, limit)
        for _ in Workers(progress=progress).track(megabytes, remaining // _CHUNK, address.rpartition("/")[2]):
            pass


def _place(response: "Response", file: BinaryIO, version: Path) -> None:
    """Go to where the answer belongs. A server that has no ranges, or a new version, sends everything."""
    if response.status_code == HTTPStatus.PARTIAL_CONTENT:
        start = re.match(r"bytes ([0-9]+)-", response.headers.get("Content-Range", ""))
        if not start or int(start[1]) > file.tell():
            raise InputError("the server sent another part of the file than was asked for")
        file.truncate(file.seek(int(start[1])))
        return
    file.truncate(file.seek(0))
    version.unlink(missing_ok=True)
    tag = response.headers.get("ETag")
    # A weak tag may not be used with a range.
    if name := tag if tag and not tag.startswith("W/") else response.headers.get("Last-Modified"):
        version.write_text(name, "latin-1")


def _copied(response: "Response", file: BinaryIO, announced: int, limit: int) -> Iterator[int]:
    """Copy the answer, and yield each megabyte that is passed. urllib3 raises if it ends before its length."""
    while max(announced, file.tell()) <= limit:
        start = file.tell()
        if not file.write(response.raw.read1(_CHUNK)):
            return
        yield from range(start // _CHUNK, file.tell() // _CHUNK)
    raise InputError(f"is larger than the limit of {limit:,} bytes")
