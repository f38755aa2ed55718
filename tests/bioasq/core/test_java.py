import pytest
import rattler

from bioasq.core import java
from bioasq.core.errors import InputError


def make_java_home(home, version):
    (home / "bin").mkdir(parents=True)
    (home / "bin/java").touch(0o755)
    (home / "release").write_text(f'IMPLEMENTOR="Someone"\nJAVA_VERSION="{version}"\n')
    return home


@pytest.fixture(autouse=True)
def environment_without_java(tmp_path, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "configured"))
    monkeypatch.setenv("PATH", str(tmp_path / "on-path/bin"))
    monkeypatch.setattr(java, "user_cache_path", lambda name: tmp_path / name)


def test_java_home_takes_precedence_over_path(tmp_path):
    make_java_home(tmp_path / "on-path", "25")
    assert make_java_home(tmp_path / "configured", "21.0.2") == java.find_java_home()


def test_unsupported_java_is_skipped(tmp_path):
    make_java_home(tmp_path / "configured", "1.8.0_402")
    assert make_java_home(tmp_path / "on-path", "22") == java.find_java_home()


def test_interrupted_installation_is_repeated_once(monkeypatch):
    installed_homes = []

    def install_java(prefix):
        installed_homes.append(make_java_home(prefix / "lib/jvm", "21"))
        if len(installed_homes) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(java, "_install_java", install_java)
    with pytest.raises(KeyboardInterrupt):
        java.find_java_home()
    assert [java.find_java_home(), java.find_java_home()] == installed_homes


def test_failed_download_reports_the_cause_and_a_hint(monkeypatch):
    async def raise_network_error(*arguments, **options):
        raise OSError("no route")

    monkeypatch.setattr(rattler, "solve", raise_network_error)
    with pytest.raises(InputError, match=r"no route.*JAVA_HOME"):
        java.find_java_home()
