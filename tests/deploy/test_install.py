"""install.sh and pip for real, on tiny stand-in releases and with a stand-in for systemctl."""

import ensurepip
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from deploy.make_bundle import DEPLOY, finish
from edge.config.loading import load_config

PYTHON = "{}.{}".format(*sys.version_info)
MAIN = """
import sys
def main():
    if sys.argv[1] == "config":
        sys.exit("not for {0}" in open(sys.argv[3]).read())
    print("{0}")
"""
SYSTEMCTL = """#!/bin/sh
[ "$1 $2" = "restart drawpoint.service" ] || exit 0
version=$("{0}/usr/local/bin/drawpoint" --version)
echo "$version" >>"{0}/started"
[ ! -e "{0}/crashes-$version" ]
"""


def make_bundle(folder, version, arch=None):
    wheels = folder / version / "wheels"
    wheels.mkdir(parents=True)
    pips = sysconfig.get_config_var("WHEEL_PKG_DIR") or Path(ensurepip.__file__).parent
    shutil.copy(next(Path(pips).rglob("pip-*.whl")), wheels)
    info = f"drawpoint_edge-{version}.dist-info"
    files = {
        "av.py": "",
        "edge/__init__.py": MAIN.format(version),
        "edge/service/worker.py": f"assert {version} != 4",
        "edge/model_file.py": "def load_model(): pass",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: drawpoint-edge\nVersion: {version}\n"
        "Provides-Extra: console\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\ndrawpoint = edge:main\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(wheels / f"drawpoint_edge-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    finish(wheels.parent, arch or platform.machine(), PYTHON)
    return wheels.parent


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    (root / "run/systemd/system").mkdir(parents=True)
    (root / "systemctl").write_text(SYSTEMCTL.format(root))
    (root / "systemctl").chmod(0o755)
    return root


def install(bundle, root, *arguments):
    path = f"{root}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = [bundle / "install.sh", "--root", root, *arguments]
    result = subprocess.run(command, env={"PATH": path}, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def test_install_twice_upgrade_and_come_back(tmp_path, root):
    def expect(bundle, status, words, *arguments):
        found = install(bundle, root, *arguments)
        assert found[0] == status and words in found[1], found
        return (root / "started").read_text().split()

    one, two, three = (make_bundle(tmp_path, version) for version in "123")
    config, home = root / "etc/drawpoint/config.yaml", root / "opt/drawpoint"
    assert expect(one, 0, "Now at") == ["1"]
    assert load_config(config).state_dir == Path("/var/lib/drawpoint")
    assert config.stat().st_mode & 0o777 == 0o640
    assert load_config(config.with_name("console.yaml")).console.on_loopback
    assert (root / "etc/systemd/system/drawpoint-console.service").exists()
    config.write_text("not for 2")
    assert expect(one, 0, "Already at") == ["1"]
    assert expect(one, 1, "no earlier release", "rollback") == ["1"]
    assert expect(two, 1, "does not accept the config") == ["1"]

    config.write_text("mine")
    (root / "crashes-2").touch()
    assert expect(two, 1, "is back") == ["1", "2", "1"]
    (root / "crashes-2").unlink()
    assert expect(two, 0, "Now at")[-1] == "2"
    assert expect(make_bundle(tmp_path, "4"), 1, "cannot analyse")[-1] == "2"
    assert expect(three, 0, "Now at")[-1] == "3"
    assert sorted(path.name[0] for path in (home / "releases").iterdir()) == ["2", "3"]
    assert expect(home / "current", 0, "Now at", "rollback")[-1] == "2"
    assert config.read_text() == "mine"


def test_a_damaged_or_foreign_bundle_installs_nothing(tmp_path, root):
    damaged, foreign = make_bundle(tmp_path, "1"), make_bundle(tmp_path, "2", "riscv64")
    next(damaged.glob("wheels/drawpoint*")).write_bytes(b"PK")
    for bundle, cause in [(damaged, "damaged"), (foreign, "is for riscv64")]:
        status, output = install(bundle, root)
        assert status == 1 and cause in output
    assert not (root / "opt/drawpoint/releases").exists()


def test_every_dependency_has_a_pin_that_satisfies_it():
    lines = (DEPLOY / "pins.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    project = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["project"]
    bundled = project["dependencies"] + project["optional-dependencies"]["console"]
    for needed in map(Requirement, bundled):
        assert needed.name.lower() in pins, f"add {needed.name} to deploy/pins.txt"
        assert pins[needed.name.lower()] in needed.specifier
