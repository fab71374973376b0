"""A copy of this checkout, as a team would host it, and what installs it without a network."""

import shutil

from tests.support import ROOT, unavailable

TOOLS = ROOT / ".tools/forges"
SOURCE = "acme/testguard@v1"
# The first job runs the real installer. It would take most of the time of every other job too.
INSTALL_ONCE = """\
set -e
flock {shared}.lock bash -c 'test -x "$1/bin/testguard" || bash "$0" "$1"' "$(dirname "$0")/install-anew" {shared}
ln -s {shared} "$1"
"""


def installed(name):
    if not (TOOLS / name).exists():
        unavailable(f"{TOOLS / name} is missing; run .ci/install.d/forges.sh")
    return TOOLS / name


def offline_pip():
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(installed("wheels"))}


def copy_source(folder, checkout=ROOT):
    for name in (".ci", ".github", "testguard"):
        shutil.copytree(checkout / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("requirements.txt", ".gitlab-ci-template.yml", "Dockerfile", ".dockerignore"):
        shutil.copy(checkout / name, folder)
    return folder


def sharing_one_install(folder):
    installer = folder / ".ci/install-from-checkout"
    installer.rename(installer.with_name("install-anew"))
    installer.write_text(INSTALL_ONCE.format(shared=folder.with_name("installed")))
    return folder
