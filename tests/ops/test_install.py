"""The project as users get it: built from the files that the image copies, and run outside the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.ops.running import ROOT, environment


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "."], cwd=source, check=True
    )
    return next(source.glob("*.whl"))


def test_the_wheel_holds_every_file_of_both_packages(wheel):
    ours = {
        str(path.relative_to(ROOT / root))
        for root in ("stream", "workers")
        for path in (ROOT / root).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert ours - set(archive.namelist()) == set()


def test_replay_works_from_the_wheel_outside_the_checkout(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    # With -S the editable install's path file is not read, so the checkout cannot be imported.
    libraries = [str(tmp_path / "site"), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    for words in (
        "simulate --tasks 50 --out crowd",
        "replay crowd/labels.csv --gold crowd/gold.csv --out out",
    ):
        command = [sys.executable, "-S", "-m", "crowdstream_workers", *words.split()]
        subprocess.run(
            command, cwd=tmp_path, env=environment({"PYTHONPATH": ":".join(libraries)}), check=True
        )
    assert len((tmp_path / "out" / "tasks.csv").read_text().splitlines()) > 50
