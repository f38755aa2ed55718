"""Finding a Java that Anserini runs on, or installing one."""

import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from bioasq.core.errors import InputError
from bioasq.core.locks import acquire_lock
from bioasq.core.log import logger

JAVA_VERSION = 21


def find_java_home() -> Path:
    """The user's Java if it is at least `JAVA_VERSION`; otherwise conda-forge's, in the cache."""
    if (configured_home := os.environ.get("JAVA_HOME")) and _is_supported(Path(configured_home)):
        return Path(configured_home)
    executable = shutil.which("java")
    if executable and _is_supported(java_home := Path(executable).resolve().parent.parent):
        return java_home
    prefix = user_cache_path("bioasq") / f"openjdk-{JAVA_VERSION}"
    java_home = prefix / ("Library/lib/jvm" if os.name == "nt" else "lib/jvm")
    # A conda prefix is not relocatable, so a marker file, written last, shows that it is complete.
    marker_path = prefix / "installed"

    def is_installed() -> bool:
        return marker_path.exists() and _is_supported(java_home)

    if is_installed():
        return java_home
    with acquire_lock(prefix.with_suffix(".lock"), "another installation of Java"):
        if not is_installed():
            marker_path.unlink(missing_ok=True)
            shutil.rmtree(prefix, ignore_errors=True)
            _install_java(prefix)
            marker_path.touch()
    return java_home


def _is_supported(java_home: Path) -> bool:
    try:
        release = (java_home / "release").read_bytes()
    except OSError:
        return False
    match = re.search(rb'^JAVA_VERSION="(\d+)', release, re.MULTILINE)
    return match is not None and int(match[1]) >= JAVA_VERSION


def _install_java(prefix: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    import rattler

    async def install_packages(cache_directory: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"openjdk={JAVA_VERSION}"],
            gateway=rattler.Gateway(cache_dir=cache_directory / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache_directory, show_progress=False)

    logger.info(f"Installing Java {JAVA_VERSION} from conda-forge into {prefix} (once).")
    try:
        # In a separate thread, because a notebook's main thread already runs an event loop.
        with TemporaryDirectory(dir=prefix.parent) as directory, ThreadPoolExecutor(1) as executor:
            executor.submit(asyncio.run, install_packages(Path(directory))).result()
    except Exception as error:  # rattler's errors have no narrower base class.
        cause = " ".join(str(error).split())
        raise InputError(
            f"Java {JAVA_VERSION} could not be installed from conda-forge ({cause}). Install Java "
            f"{JAVA_VERSION} or newer, and set JAVA_HOME to it."
        ) from None
