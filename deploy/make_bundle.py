#!/usr/bin/env python3
"""Pack drawpoint and its pinned dependencies into one archive that installs without a network."""

import argparse
import email
import hashlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

DEPLOY = Path(__file__).resolve().parent
# Debian 12 has glibc 2.36. pip takes only the platform tags that it is given.
PLATFORMS = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 37))]
CODEC_NOTICE = """
The av wheel holds FFmpeg with x264 and x265, which are under the GPL. Whoever passes this bundle
on must meet its terms. Each wheel holds its own licence texts.
"""


def pip(*arguments: object) -> None:
    options = ["--quiet", "--disable-pip-version-check"]
    if subprocess.run([sys.executable, "-m", "pip", *options, *map(str, arguments)]).returncode:
        sys.exit("make_bundle: pip failed, so no bundle was made")


def licence_line(wheel: Path) -> str:
    with zipfile.ZipFile(wheel) as archive:
        folder = next(p for p in zipfile.Path(archive).iterdir() if p.name.endswith(".dist-info"))
        facts = email.message_from_string((folder / "METADATA").read_text("utf-8"))
    classes = facts.get_all("Classifier", [])
    named = ", ".join(c.split(" :: ")[-1] for c in classes if c.startswith("License ::"))
    licence = facts["License-Expression"] or named or facts["License"] or "see the wheel"
    return f"{facts['Name']} {facts['Version']}: {licence.splitlines()[0]}\n"


def finish(bundle: Path, arch: str, python: str) -> None:
    """Add all that is not a wheel to a folder that holds `wheels/`."""
    for source in (DEPLOY / "install.sh", *DEPLOY.glob("*.yaml"), *DEPLOY.glob("../systemd/*")):
        shutil.copy(source, bundle)
    shutil.copytree(DEPLOY / "mosquitto", bundle / "mosquitto")
    (bundle / "TARGET").write_text(f"{arch} {python}\n")
    licences = "".join(map(licence_line, sorted(bundle.glob("wheels/*.whl"))))
    (bundle / "LICENCES").write_text(licences + CODEC_NOTICE)
    sums = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(bundle)}\n"
        for path in sorted(bundle.rglob("*"))
        if path.is_file()
    ]
    (bundle / "SHA256SUMS").write_text("".join(sums))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", choices=["x86_64", "aarch64"], default="x86_64")
    parser.add_argument("--python", default="3.11", help="the version on the node (default 3.11)")
    parser.add_argument("--out", type=Path, default=DEPLOY.parent / "dist")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pip("wheel", "--no-deps", "--wheel-dir", scratch, DEPLOY.parent)
        (wheel,) = Path(scratch).glob("*.whl")
        name = f"drawpoint-{wheel.name.split('-')[1]}-{options.arch}-python{options.python}"
        pip(
            "download",
            "--only-binary=:all:",
            f"--python-version={options.python}",
            *(f"--platform={platform}_{options.arch}" for platform in PLATFORMS),
            f"--constraint={DEPLOY / 'pins.txt'}",
            f"--dest={Path(scratch, name, 'wheels')}",
            f"{wheel}[console]",
            "pip",
        )
        finish(Path(scratch, name), options.arch, options.python)
        print(shutil.make_archive(str(options.out.resolve() / name), "tar", scratch, name))


if __name__ == "__main__":
    main()
