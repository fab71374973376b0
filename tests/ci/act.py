"""Running a project's workflows under act, with this checkout as the copy of TestGuard that they call."""

import os
import re
import shutil
import subprocess
import sys

from tests.ci.source import SOURCE, copy_source, offline_pip, sharing_one_install
from tests.support import Project, require

# act cannot get the real actions. Only these two have work to do here.
UPLOAD = """\
name: upload
inputs: {name: {}, path: {}, include-hidden-files: {}, retention-days: {}, overwrite: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.name }}", FILES: "${{ inputs.path }}"}
      run: |
        archive="$ARTIFACTS/$GITHUB_RUN_ID-$NAME.zip"
        shopt -s dotglob
        if [[ -d $FILES ]]; then files=("$FILES"/*); else files=("$FILES"); fi
        "$PYTHON" -I -S -m zipfile --create "$archive" "${files[@]}"
        curl -fsS -H Expect: --upload-file "$archive" "$GITHUB_SERVER_URL/blobs/$GITHUB_RUN_ID/$NAME"
"""
DOWNLOAD = """\
name: download
inputs: {name: {}, path: {}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.name }}", FOLDER: "${{ inputs.path }}"}
      run: |
        "$PYTHON" -I -S -m zipfile --extract "$ARTIFACTS/$GITHUB_RUN_ID-$NAME.zip" "$FOLDER"
"""
SET_UP = """\
name: set up
runs:
  using: composite
  steps:
    - {shell: bash, run: echo "The machine's own toolchain stands in."}
"""


class Act:
    """`files` are the project's workflows by path, and name acme/testguard as their copy of TestGuard."""

    def __init__(self, folder, files, remote, source=None):
        require("act", "bwrap", "curl")
        self._folder = folder
        source = source or sharing_one_install(copy_source(folder / "source"))
        gate = source / ".github/workflows/gate.yml"
        gate.write_text(_for_act(gate.read_text()))
        (folder / "artifacts").mkdir()
        for name, text in {"upload": UPLOAD, "download": DOWNLOAD, "setup": SET_UP}.items():
            Project(folder / name).commit({"action.yml": text})
        pinned = re.findall(r"uses: (actions/(\w+)\S+@[0-9a-f]{40})", gate.read_text())
        self._actions = {action: folder / kind for action, kind in pinned}
        refs = re.findall(r"gate\.yml@(\w+)", "".join(files.values()))
        self._actions |= dict.fromkeys((SOURCE, *(f"acme/testguard@{ref}" for ref in refs)), source)
        self._runners = set(re.findall(r"ubuntu-[\w.-]+", gate.read_text() + "".join(files.values())))
        self._caller = Project(folder / "caller")
        self._caller.commit({path: _for_act(text) for path, text in files.items()})
        self._caller.git("remote", "add", "origin", remote)

    def run(self, event, secrets, variables):
        """Run the gate on a world's event. act knows no environments, so all `secrets` are the repository's."""
        machine = {"PATH": os.environ["PATH"], "HOME": str(self._folder / "home")}
        with self.start("testguard.yml", event | offline_pip(), secrets, variables, machine) as process:
            log = process.stdout.read()
        return subprocess.CompletedProcess(process.args, process.returncode, log)

    def start(self, workflow, event, secrets, variables, machine, *more):
        """Each job has the variables of `machine`."""
        env = event | {"ARTIFACTS": self._folder / "artifacts", "PYTHON": sys.executable}
        name, file = env.pop("GITHUB_EVENT_NAME"), env.pop("GITHUB_EVENT_PATH")
        options = [
            *("-W", f".github/workflows/{workflow}", "-e", file, "--pull=false"),
            *("--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"),
            *(f"--platform={label}=-self-hosted" for label in self._runners),
            *(f"--var={key}={value}" for key, value in variables.items()),
            *(f"--secret={key}={value}" for key, value in ({"GITHUB_TOKEN": "job-token"} | secrets).items()),
            *(f"--env={key}={value}" for key, value in env.items()),
            *(f"--local-repository={action}={folder}" for action, folder in self._actions.items()),
        ]
        return subprocess.Popen(
            [shutil.which("act"), name, *options, *more],
            cwd=self._caller.path,
            env=machine | {"ACT_DISABLE_VERSION_CHECK": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )


def _for_act(workflow):
    """act gets the long form of `$/`, and loses three newer keys that it refuses and could not act on."""
    workflow = re.sub(r"(?m)^ *(cache-mode|queue|deployment): .*\n", "", workflow)
    return re.sub(r"uses: \$/(\S+)", r"uses: acme/testguard/\1@v1", workflow)
