"""Reading input files within size limits, and writing output files atomically."""

import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from bioasq.core.errors import InputError

# The largest official file, the training set, is under 100 MB, with one value per 50 bytes.
MAX_FILE_BYTES = 256 * 2**20
MAX_VALUES = 5_000_000
MAX_NESTING = 32
NESTING_ERROR_MESSAGE = f"is nested too deeply: over {MAX_NESTING} levels, the limit"

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)

# A file on disk, or a member of a zip archive.
Source = Path | zipfile.Path


class LimitExceededError(ValueError):
    """The message is a predicate, to be prefixed with the name of the file or record."""


def list_members(path: Path) -> list[Source]:
    """The members of a zip archive, or `[path]` for any other file."""
    if path.suffix.lower() != ".zip":
        return [path]
    try:
        archive = zipfile.ZipFile(path)
    except (*READ_ERRORS, ValueError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Download it again.") from None
    for member in archive.infolist():
        # zipfile decompresses the other methods with unbounded memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{path}: uses a compression method other than Deflate. Unpack it.")
    names = sorted(name for name in archive.namelist() if not name.endswith("/"))
    return [zipfile.Path(archive, name) for name in names if not is_hidden(Path(name))]


def get_single_member(source: Source) -> Source:
    """The only member of a zip archive, or `source` for any other file."""
    members = list_members(source) if isinstance(source, Path) else [source]
    if len(members) != 1:
        raise InputError(f"{source}: holds {len(members)} files. Unpack it and name one.")
    return members[0]


def walk_files(root: Path, should_enter: Callable[[Path], bool] = lambda _: True) -> Iterator[Path]:
    """Yield files in natural order. A directory that `should_enter` rejects is yielded itself."""
    visited = set()

    # Path.rglob does not follow symlinks to directories, and users symlink their downloads.
    def walk_directory(directory: Path) -> Iterator[Path]:
        visited.add(directory.resolve())
        for path in sorted(directory.iterdir(), key=lambda path: get_natural_sort_key(path.name)):
            if is_hidden(Path(path.name)):
                continue
            if not (path.is_dir() and should_enter(path)):
                yield path
            elif path.resolve() not in visited:
                yield from walk_directory(path)

    return walk_directory(root)


def get_disk_usage(path: Path) -> int:
    """The size in bytes of a file, or of all the files under a directory."""
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


def get_natural_sort_key(name: str) -> list[str]:
    """A sort key under which part2 comes before part10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def is_hidden(relative_path: Path) -> bool:
    """True for dotfiles and macOS archive metadata."""
    return any(part.startswith((".", "__MACOSX")) for part in relative_path.parts)


@contextmanager
def open_decompressed(source: Source) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield `(stream, raw_file)`, which are the same object if `source` is not compressed.

    Any error in the block, other than a `MemoryError`, is raised as an `InputError`.
    """
    try:
        with source.open("rb") as raw_file, xopen(raw_file, "rb", threads=0) as stream:
            yield stream, raw_file
    except InputError, MemoryError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{source}: {error.strerror or 'is not a file'}.") from None
    except Exception as error:  # Each of xopen's decompressors has its own exception types.
        raise InputError(f"{source}: is truncated or corrupt ({error}). Fetch it again.") from None


def read_bytes(source: Source, max_bytes: int | None = None) -> bytes:
    """The decompressed content of `source`. `max_bytes` defaults to `MAX_FILE_BYTES`."""
    max_bytes = max_bytes or MAX_FILE_BYTES
    content = io.BytesIO()
    try:
        with open_decompressed(source) as (stream, _):
            # A single read(max_bytes) would allocate that much for the smallest file.
            while content.tell() <= max_bytes and (block := stream.read(2**20)):
                content.write(block)
    except MemoryError:
        raise InputError(f"{source}: there is not enough memory to decompress it.") from None
    if content.tell() > max_bytes:
        size = f"{max_bytes >> 20} MB" if max_bytes >> 20 else f"{max_bytes >> 10} KB"
        raise InputError(f"{source}: holds over {size}, the limit. Is it the right file?")
    return content.getvalue()


def check_nesting_depth(parsed: object) -> None:
    """Parsers accept depths that would overflow the stack of the code that uses their result."""
    level = [parsed]
    for _ in range(MAX_NESTING + 1):
        containers = (node for node in level if isinstance(node, (dict, list)))
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
        if not level:
            return
    raise LimitExceededError(NESTING_ERROR_MESSAGE)


def decode_json(text: str | bytes, decode: Callable[[Any], Any] = json.loads) -> Any:
    """`decode` returns plain lists and dicts. Raises its errors, or `LimitExceededError`."""
    # Values are counted before parsing, after which each `[],` takes over 60 bytes.
    delimiters: Any = ",[{" if isinstance(text, str) else b",[{"
    if len(text) > MAX_VALUES and sum(map(text.count, delimiters)) > MAX_VALUES:
        raise LimitExceededError(f"has over {MAX_VALUES:,} values, the limit")
    try:
        parsed = decode(text)
    except RecursionError:
        raise LimitExceededError(NESTING_ERROR_MESSAGE) from None
    check_nesting_depth(parsed)
    return parsed


def read_json(source: Source) -> Any:
    return parse_json(read_bytes(source), source)


def parse_json(content: str | bytes, source: Source) -> Any:
    """As `decode_json`, but raises an `InputError` that names `source`."""
    try:
        return decode_json(content)
    except LimitExceededError as error:
        raise InputError(f"{source}: {error}. Is it the right file?") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}: is not complete JSON ({error.msg}: line {error.lineno}, column "
            f"{error.colno}). Check that it is the right file and is not truncated."
        ) from None
    except ValueError as error:
        raise InputError(f"{source}: is not JSON in UTF-8 ({error}). Save it as UTF-8.") from None
    except MemoryError:
        raise InputError(f"{source}: there is not enough memory to parse it.") from None


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not a regular file, so it is not replaced. Name another.")
    # Renaming onto a link would replace the link, and leave its target outdated.
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield temporary_path
        with temporary_path.open("rb+") as stream:
            os.fsync(stream.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, encode_json(value))


def encode_json(value: object) -> bytes:
    # ASCII escapes are read correctly whichever encoding the official Java evaluator assumes.
    return json.dumps(value, indent=2).encode() + b"\n"
