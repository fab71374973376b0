"""`process` isolation, which the other levels build on: an allow-listed environment, a home, limits and reaping."""

import copy
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from testguard.adapters.toolchain import PackageCache, known_tools
from testguard.isolation.claims import claim_port
from testguard.isolation.collect import regular_files, stays_inside, unlock
from testguard.isolation.command import PLACEHOLDER, SERVICES_ON_REQUEST, Command, Layout
from testguard.isolation.environment import hermetic, passed, tool_settings
from testguard.isolation.home import prepare_home
from testguard.isolation.ignored import Importer, is_module_folder
from testguard.isolation.seat import Folders, Seat
from testguard.isolation.supervisor.orders import Confinement, Orders, ServiceOrders
from testguard.isolation.toolchains import furnish, install_folders
from testguard.isolation.visibility import search_path, within
from testguard.isolation.watch import Watch, supervisor_command
from testguard.model.evidence import Exit, Stop
from testguard.model.plan import Isolation

_NEVER_CANCELLED = threading.Event()


class Sandbox:
    """One copy of the repository and one home, in which commands run one after another."""

    level = Isolation.PROCESS
    twins_run_at_once = False

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.root = layout.copy
        """Where the tests see the copy."""
        self.home = layout.scratch / "home"
        """Where the tests see their home."""
        self.stored = Folders(layout.copy, self.home, layout.scratch / "tmp")
        """Where TestGuard finds its folders, after `take_turn`."""
        self._parking = Folders.inside(layout.scratch.with_name("parked"))
        self._seat = Seat(self.stored, self._parking)

    def open(self, stack: ExitStack) -> None:
        stack.callback(unlock, self.layout.copy)
        stack.callback(unlock, self.layout.scratch)
        self._furnish()
        self._confine(stack)

    def twin(self, clone: Folders, scratch: Path, stack: ExitStack) -> Self:
        """Open a sandbox that shows a clone of this one's folders at the same paths. Close it before this one."""
        twin = copy.copy(self)
        twin.layout = replace(self.layout, scratch=scratch)
        for folder in (*clone, scratch):
            stack.callback(unlock, folder)
        stack.callback(self.take_turn)
        twin._move_into(clone)
        twin._confine(stack)
        stack.callback(twin.take_turn)
        return twin

    def take_turn(self) -> None:
        """Where twins cannot run side by side, this puts the others' files aside."""
        self._parking.copy.parent.mkdir(mode=0o700, exist_ok=True)
        self._seat.give_to(self._parking)

    def _move_into(self, clone: Folders) -> None:
        self._parking = clone
        self.take_turn()

    def _confine(self, stack: ExitStack) -> None:
        """Make what no twin shares."""
        self._folders = self.layout.scratch / "folders"
        self._folders.mkdir()
        self._folders.chmod(0o711)

    def _furnish(self) -> None:
        layout = self.layout
        self.home.mkdir()
        self.stored.temporary.mkdir()
        names = {path.rpartition("/")[2] for path in regular_files(layout.copy, {".git"})}
        self._tools = furnish(self.home, names, self._seen_as, self._may_use, layout.replaced_caches)
        for name in layout.home_files:
            # The plan asks for the whole file, not the one without logins.
            if (self.home / name).is_file() and stays_inside(self.home, name):
                (self.home / name).unlink()
        prepare_home(self.home, layout.home_files)
        if layout.objects:
            alternates = layout.copy / ".git/objects/info/alternates"
            alternates.parent.mkdir(parents=True, exist_ok=True)
            alternates.write_bytes(b"".join(bytes(self._seen_as(folder)) + b"\n" for folder in layout.objects))
        importer = Importer(layout, self.root, self._seen_as)
        ignored = importer.vacant((*layout.borrowed, *layout.private))
        self._imported = [self.root / path for path in ignored if not os.path.lexists(layout.copy / path)]
        self._borrow(importer, list(importer.vacant(layout.borrowed)))
        for path in importer.vacant(layout.private):
            importer.copy(path)

    def new_folder(self, name: str) -> Path:
        """Make a folder that the tests can write to, and see at the same path."""
        return Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self._folders))

    def can_start(self, program: str, path: Iterable[Path] = (), directory: str = ".") -> bool:
        """Say whether the tests can start the very program that the caller would."""
        path = tuple(path)
        found = self._find(program, path, directory)
        if found is None or self.level is Isolation.PROCESS:
            return found is not None
        needed = [found] if self._is_the_machines(found) else []
        return self._first_closed(needed, (*path, found.parent)) is None

    def closed_place(
        self, programs: Iterable[str], path: Iterable[Path], directory: str = ".", homes: Iterable[str] = ()
    ) -> str | None:
        """Name one of these programs, or of the folders behind these variables, that only the caller can use."""
        return None

    def output_of(self, argv: Sequence[str], path: Iterable[Path], directory: str = ".") -> str:
        """Run a short command of TestGuard's own."""
        command = Command(tuple(argv), self.layout.scratch / "probe.log", directory, path=tuple(path), timeout=60)
        self.run(command)
        return command.log.read_text(errors="replace")

    def _is_the_machines(self, program: Path) -> bool:
        """What the candidate committed has no say, or it could break its own script to get a weaker level."""
        return not within(program, [self.root]) or within(program, self._imported)

    def _first_closed(self, places: Sequence[Path], path: Iterable[Path]) -> str | None:
        """Ask from inside the sandbox, also about the interpreter of a script."""
        needed = list(map(str, places))
        for file in filter(Path.is_file, map(self._on_host, places)):
            with file.open("rb") as stream:
                script = re.match(rb"#!\s*(/\S+)", stream.readline(4096))
            needed += [os.fsdecode(script[1])] if script else []
        test = 'for file; do test -x "$file" || { echo "$file"; exit; }; done; echo open'
        answer = self.output_of(("/bin/sh", "-c", test, "sh", *needed), path).strip()
        return None if answer == "open" else answer or "/bin/sh"

    def run(
        self,
        command: Command,
        cancel: threading.Event = _NEVER_CANCELLED,
        on_start: Callable[[int], None] = lambda _: None,
    ) -> Exit:
        """Run a command between the start and the stop of its services. Afterwards none of its processes lives."""
        if cancel.is_set():
            command.log.parent.mkdir(parents=True, exist_ok=True)
            command.log.touch()
            return Exit(stop=Stop.CANCELLED, reason="the run was cancelled")
        self.take_turn()
        with ExitStack() as claims:
            expand = self._expander(claims)
            env = self._environment(command, {name: expand(value) for name, value in command.env.items()})
            orders = Orders(
                argv=list(map(expand, command.argv)),
                directory=str(self.root / command.directory),
                services_on_request=env.pop(SERVICES_ON_REQUEST, None) is not None,
                env=env,
                services=[
                    ServiceOrders(
                        name=name,
                        argv=list(map(expand, service.command)),
                        ready=expand(service.ready),
                        ready_timeout=service.ready_timeout,
                        stop=service.stop and expand(service.stop),
                        stopped=service.stopped,
                    )
                    for name, service in command.services.items()
                ],
                console=list(map(expand, command.console or ())),
                confinement=Confinement(),
            )
            return Watch(command, cancel).run(self._enclose(command, orders), orders, on_start)

    def _enclose(self, command: Command, orders: Orders) -> list[str]:
        """Add this level's confinement to the orders, and return what starts the supervisor."""
        return supervisor_command()

    def _seen_as(self, folder: Path) -> Path:
        """Return where the tests will see a folder of the machine that links lead to."""
        return folder

    def _may_use(self, cache: PackageCache) -> bool:
        return self.layout.has_caches and (cache.is_sound_for is None or cache.is_sound_for(self.layout.copy))

    def _borrow(self, importer: Importer, paths: list[str]) -> None:
        # An import follows a link before it looks for a package's neighbours, and would find the checkout's workspace.
        workspace = any(map(importer.links_to_workspace, paths))
        for path in paths:
            if workspace and is_module_folder(path):
                importer.copy(path, hard_links=True)
            else:
                importer.link(path)

    def _level_variables(self) -> dict[str, str]:
        """Return the variables that lead tools to this sandbox's own folders."""
        options, temporary = known_tools().folder_options, self.stored.temporary
        variables = {name: text.format(home=self.home, temporary=temporary) for name, text in options}
        return {"TMPDIR": str(temporary), **variables}

    def _environment(self, command: Command, overrides: Mapping[str, str]) -> dict[str, str]:
        defaults = {"CI": "true", "TZ": "UTC", "USER": "testguard", "LOGNAME": "testguard", "SHELL": "/bin/sh"}
        has_network = command.network or self.level is not Isolation.NAMESPACE
        defaults |= tool_settings(network=has_network) | dict(() if has_network else known_tools().without_network)
        defaults |= self._tools.env | self._level_variables()
        env = hermetic(passed(command.pass_env), self.home, overrides, defaults)
        for name, _ in known_tools().folder_options:
            # The plan's options add to these, and do not replace them.
            if name in defaults and env[name] != defaults[name]:
                env[name] = f"{defaults[name]} {env[name]}"
        env["PATH"] = os.pathsep.join(map(str, self._search_path(command.path, overrides.get("PATH"))))
        env["PWD"] = str(self.root / command.directory)
        return env

    def _search_path(self, first: Iterable[Path], rest: str | None = None) -> list[Path]:
        """A folder of the checkout on the caller's PATH means that folder of the copy."""
        checkout, own = self.layout.checkout, self.stored
        installed = (self.home / folder.relative_to(own.home) for folder in install_folders(own.home))
        return [
            self.root / folder.relative_to(checkout)
            if within(folder, [checkout]) and os.path.lexists(own.copy / folder.relative_to(checkout))
            else folder
            for folder in search_path((*first, *installed), rest)
        ]

    def _on_host(self, path: Path) -> Path:
        """Return where TestGuard finds what the tests see at `path`."""
        return path

    def _find(self, program: str, path: Iterable[Path], directory: str) -> Path | None:
        folders = [self.root / directory] if "/" in program else self._search_path(path)
        return next((folder / program for folder in folders if shutil.which(self._on_host(folder / program))), None)

    def _expander(self, claims: ExitStack) -> Callable[[str], str]:
        """Within one run, a placeholder stands for the same port or folder wherever it is."""
        values: dict[str, str] = {}

        def value_of(match: re.Match[str]) -> str:
            if match[0] not in values:
                fresh = claims.enter_context(claim_port()) if match[1] == "port" else self.new_folder(match[2])
                values[match[0]] = str(fresh)
            return values[match[0]]

        return lambda text: PLACEHOLDER.sub(value_of, text)
