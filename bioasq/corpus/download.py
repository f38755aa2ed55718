"""Downloading PubMed's baseline and update files sequentially, each verified by its MD5."""

import hashlib
import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from bioasq.core.errors import InputError, get_first_line
from bioasq.core.files import write_atomically
from bioasq.core.locks import acquire_lock
from bioasq.core.progress import track_progress
from bioasq.core.version import __version__
from bioasq.corpus.nlm_files import NLM_FILE_NAME

NLM_URL = "https://ftp.ncbi.nlm.nih.gov/pubmed"
PARTS = {"baseline": "baseline", "updates": "updatefiles"}

_MAX_RETRIES = 6
_INITIAL_BACKOFF_SECONDS = 2.0
_TIMEOUT_SECONDS = 60
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_BLOCK_BYTES = 2**19
# NLM's files are under a tenth of this.
_MAX_FILE_BYTES = 2 * 2**30
_FILE_LINK = re.compile(rf'href="(?:[^"]*/)?({NLM_FILE_NAME.pattern}\.gz)"', re.IGNORECASE)


class DownloadResult(NamedTuple):
    directory: Path
    downloaded_count: int
    existing_count: int


def download_pubmed(base_url: str, part: str, root: Path) -> DownloadResult:
    """Download into `root`/YEAR/`part`, so that baselines of different years never mix."""
    url = f"{base_url.rstrip('/')}/{PARTS[part]}/"
    with _create_session() as session:
        names = sorted({match[1] for match in _FILE_LINK.finditer(_fetch_text(session, url))})
        if not names and part == "baseline":
            raise InputError(f"{url} lists no PubMed files. Check the URL, or try again later.")
        if not names:
            return DownloadResult(root, 0, 0)
        year_prefix = NLM_FILE_NAME.findall(names[-1].lower())[0][0]
        names = [name for name in names if name.lower().startswith(year_prefix)]
        directory = root / f"20{year_prefix[-3:-1]}" / part
        with acquire_lock(directory / ".lock", "another `bioasq fetch`"):
            missing_names = [name for name in names if not _is_verified(directory / name)]
            with track_progress(f"Fetching the {part}", len(missing_names)) as advance:
                for name in missing_names:
                    _download_file(session, url + name, directory / name)
                    advance(1)
    return DownloadResult(directory, len(missing_names), len(names) - len(missing_names))


def _create_session() -> requests.Session:
    """A session that retries with exponential backoff, and honors Retry-After."""
    session = requests.Session()
    session.headers.update({"User-Agent": f"bioasq/{__version__}", "Accept-Encoding": "identity"})
    retry = Retry(
        _MAX_RETRIES, status_forcelist=_TRANSIENT_STATUSES, backoff_factor=_INITIAL_BACKOFF_SECONDS
    )
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def _fetch_text(session: requests.Session, url: str) -> str:
    try:
        response = session.get(url, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
    except requests.RequestException as error:
        raise _create_download_error(url, get_first_line(error)) from None
    return response.text


def _is_verified(path: Path) -> bool:
    """A verified file has exactly the modification time of its checksum file."""
    try:
        return Path(f"{path}.md5").stat().st_mtime_ns == path.stat().st_mtime_ns
    except FileNotFoundError:
        return False


def _download_file(session: requests.Session, url: str, path: Path) -> None:
    checksum_text = _fetch_text(session, f"{url}.md5")
    if not (match := re.search(r"\b[0-9a-f]{32}\b", checksum_text.lower())):
        raise _create_download_error(f"{url}.md5", "it contains no MD5 checksum")
    if not path.exists() or _hash_file(path).hexdigest() != match[0]:
        _download_with_retries(session, url, path, md5=match[0])
    write_atomically(checksum_path := Path(f"{path}.md5"), checksum_text.encode())
    os.utime(checksum_path, ns=(path.stat().st_mtime_ns,) * 2)


def _download_with_retries(session: requests.Session, url: str, path: Path, md5: str) -> None:
    # A dotfile, so that `bioasq index` never reads a partial download.
    partial_path = path.with_name(f".{path.name}.part")
    for attempt in range(_MAX_RETRIES + 1):
        time.sleep(attempt and _INITIAL_BACKOFF_SECONDS * 2 ** (attempt - 1))
        try:
            if (actual_md5 := _resume_download(session, url, partial_path)) == md5:
                partial_path.replace(path)
                return
            partial_path.unlink()
            cause = f"its MD5 is {actual_md5}; expected {md5}"
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError) as error:
            cause = get_first_line(error)
        except requests.RequestException as error:
            raise _create_download_error(url, get_first_line(error)) from None
    raise _create_download_error(url, cause)


def _resume_download(session: requests.Session, url: str, path: Path) -> str:
    """Append the remaining bytes to `path`. Return its MD5, which a second thread computes."""
    with path.open("ab") as stream, ThreadPoolExecutor(1) as executor:
        headers = {"Range": f"bytes={stream.tell()}-"} if stream.tell() else {}
        with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if response.status_code == requests.codes.range_not_satisfiable:
                return _hash_file(path).hexdigest()
            response.raise_for_status()
            if response.status_code != requests.codes.partial_content:
                stream.truncate(stream.seek(0))
            size = response.headers.get("Content-Length", "")
            if size.isdecimal() and int(size) > shutil.disk_usage(path.parent).free:
                raise InputError(f"{path.parent}: the disk is full. Free disk space, and retry.")
            digest = _hash_file(path)
            for block in response.iter_content(_BLOCK_BYTES):
                stream.write(block)
                executor.submit(digest.update, block)
                if stream.tell() > _MAX_FILE_BYTES:
                    cause = f"it is over {_MAX_FILE_BYTES >> 30} GB, the limit"
                    raise _create_download_error(url, cause)
    return digest.hexdigest()


def _hash_file(path: Path) -> hashlib._Hash:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))


def _create_download_error(url: str, cause: str) -> InputError:
    return InputError(f"{url}: could not be fetched ({cause}). Run the command again to resume.")
