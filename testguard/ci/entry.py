"""Finding the platform, and running one stage on it."""

import os
import sys
import tempfile
import uuid
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from testguard.analysis.secrecy import Secrets, holding
from testguard.ci.settings import Settings, key_file, signing_key
from testguard.ci.stages import Stages
from testguard.forges.base import Forge
from testguard.forges.clone import History
from testguard.forges.github.forge import GitHub
from testguard.forges.gitlab.forge import GitLab
from testguard.forges.log import say
from testguard.git.temporary import temporary_root
from testguard.model.codes import Code
from testguard.model.finding import GateError
from testguard.model.keys import (
    APP_KEY_VARIABLE,
    KEY_VARIABLE,
    SECRET_VARIABLES,
    SUBMODULE_TOKEN_VARIABLE,
    TEST_SECRETS_VARIABLE,
)
from testguard.render.terminal import print_result
from testguard.rules.decision import undecided


def run_stage(stage: str, settings: Settings) -> int:
    try:
        return _run_stage(stage, settings)
    except Exception as error:
        if not settings.advisory:
            raise
        # The platform is not known, or its files cannot be written, so only the log can show it.
        print_result(undecided(error), sys.stderr)
        return 0


def _run_stage(stage: str, settings: Settings) -> int:
    env = dict(os.environ)
    # No child inherits these, even where a plan's `pass-env` names one.
    for name in SECRET_VARIABLES:
        os.environ.pop(name, None)
    key_files = tuple(filter(None, (key_file(env.get(name, "")) for name in SECRET_VARIABLES)))
    with ExitStack() as stack:
        stack.enter_context(holding(Secrets(has_keys=True, key_files=key_files)))
        root = temporary_root(Path.cwd(), for_sockets=False)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="testguard-ci-", dir=root)))
        forge = _forge(env, scratch, stack)
        forge.clone.history = _history(stage, settings)
        # Until the stage has its folder, an error's reports go to the scratch folder.
        stages = Stages(forge, settings, scratch, out=scratch)
        try:
            stages = replace(stages, out=_new_folder(settings.out or Path(f"testguard-{uuid.uuid4().hex[:8]}")))
            stack.callback(_hand_over, stages.out)
            forge.set_outputs({"folder": str(stages.out)})
            stages = replace(stages, settings=_with_secrets(settings, stage, env))
            code: int = getattr(stages, stage)()
        except (Exception, KeyboardInterrupt) as error:
            code = stages.conclude(undecided(error))
        return _advisory_exit_code(stage, stages) if settings.advisory else code


def _history(stage: str, settings: Settings) -> History:
    if stage not in ("execute", "all"):
        return History.COMMITS
    if settings.full_clone:
        return History.FILES
    say("`full-clone` is false, so the tests cannot read the files of old commits")
    return History.PATHS


def _with_secrets(settings: Settings, stage: str, env: Mapping[str, str]) -> Settings:
    if stage == "execute" and (held := [name for name in (KEY_VARIABLE, APP_KEY_VARIABLE) if env.get(name)]):
        raise GateError(
            Code.USAGE_ERROR,
            f"the job that runs the tests holds {held[0]}",
            help="scope that secret to the judge's environment, and replace it if a pull request could have read it",
        )
    submodule_token = env.get(SUBMODULE_TOKEN_VARIABLE, "").strip()
    test_secrets = env.get(TEST_SECRETS_VARIABLE, "")
    return replace(settings, signing_key=signing_key(env), submodule_token=submodule_token, test_secrets=test_secrets)


def _advisory_exit_code(stage: str, stages: Stages) -> int:
    """An advisory job succeeds whatever it found, so its success must not be taken for the required check."""
    name = stages.forge.job_named_as_the_check() if stage in ("judge", "all") else None
    if name is None:
        return 0
    message = f"the job `{name}` has the name of the required check, which an advisory run must not pass"
    error = GateError(Code.USAGE_ERROR, message, help="rename the job, for example to `testguard-advisory`")
    return stages.conclude(undecided(error))


def _forge(env: Mapping[str, str], scratch: Path, stack: ExitStack) -> Forge:
    if env.get("GITHUB_ACTIONS") == "true":
        return GitHub(env, scratch, stack)
    if env.get("CI_API_V4_URL"):
        return GitLab(env, scratch)
    raise GateError(Code.USAGE_ERROR, "this is neither GitHub Actions nor GitLab CI", help="run `testguard check`")


def _new_folder(path: Path) -> Path:
    """The workspace can hold the author's files, so nothing that exists is written to or through."""
    try:
        path.mkdir()
    except OSError as error:
        raise GateError(Code.USAGE_ERROR, f"cannot make {path}: {error.strerror}", help="name a new folder") from error
    return path


def _hand_over(out: Path) -> None:
    """A container action runs as root, and the runner must be able to upload and delete what it leaves."""
    owner = out.absolute().parent.stat()
    if os.getuid() == 0 and owner.st_uid != 0:
        for path in (out, *out.rglob("*")):
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)
