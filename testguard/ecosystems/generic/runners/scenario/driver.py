"""Plays scenarios inside the sandbox. It is copied there alone, so it needs only the standard library.

Its stdin is a socket to the sandbox's supervisor, which starts the services on `+` and stops them on `-`.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]

REPLY_SECONDS = 60
STALL_SECONDS = 30
GREETING_SECONDS = 5
POLL_SECONDS = 0.05
KEPT_CHARACTERS = 16_000
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|§.")


class StepError(Exception):
    """The server did not behave as the scenario says."""


class MissingProgramError(Exception):
    pass


def start(argv: list[str]) -> "subprocess.Popen[bytes]":
    try:
        pipe = subprocess.PIPE
        return subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True)
    except OSError as error:
        raise MissingProgramError(f"cannot start `{argv[0]}`: {error.strerror}") from error


def kill(process: "subprocess.Popen[bytes]", number: int = signal.SIGKILL) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)


def plain(output: bytes) -> str:
    return _COLOURS.sub("", output.decode(errors="replace").replace("\r\n", "\n"))


def services(request: bytes) -> list[str]:
    """Return the names of the services that did not stop cleanly."""
    os.write(0, request)
    return sys.stdin.readline().split()


class Client:
    """One player's process, and all that it has printed."""

    def __init__(self, player: str, argv: list[str], log: Path) -> None:
        self.player, self.process = player, start(argv)
        self._output, self._ended = bytearray(), False
        self._changed = threading.Condition()
        threading.Thread(target=self._listen, args=(log,), daemon=True).start()

    def _listen(self, log: Path) -> None:
        assert self.process.stdout
        with log.open("wb", buffering=0) as file:
            while not self._ended:
                data = os.read(self.process.stdout.fileno(), 1 << 16)
                file.write(data)
                with self._changed:
                    self._output += data
                    self._ended = not data
                    self._changed.notify_all()

    def greet(self) -> None:
        """A client's first output says that it has joined."""
        with self._changed:
            self._changed.wait_for(lambda: self._output or self._ended, GREETING_SECONDS)

    def ask(self, commands: list[str], enough: Callable[[str], bool], seconds: float) -> str:
        """Return what it prints after these commands or, with none, what no earlier step of its own has read."""
        assert self.process.stdin
        with self._changed:
            if commands:
                self._output.clear()
        try:
            os.write(self.process.stdin.fileno(), "".join(f"{command}\n" for command in commands).encode())
        except BrokenPipeError as error:
            raise StepError(f"the client of `{self.player}` has ended") from error
        with self._changed:
            self._changed.wait_for(lambda: self._ended or enough(plain(bytes(self._output))), seconds)
            reply, self._output = plain(bytes(self._output)), bytearray()
        return reply

    def close(self) -> None:
        kill(self.process, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(GREETING_SECONDS)
        kill(self.process)
        self.process.wait()


class Play:
    """One scenario, from fresh services to their stop."""

    def __init__(self, driver: "Driver", scenario: Json, folder: Path) -> None:
        self.driver, self.scenario, self.folder = driver, scenario, folder
        self.clients: dict[str, Client] = {}
        self.exchanges: list[Json] = []

    def run(self) -> str:
        """Return why it failed, if it did."""
        self.folder.mkdir()
        (self.folder / "scenario.json").write_text(self.scenario["source"], encoding="utf-8")
        services(b"+")
        failures = []
        try:
            with ExitStack() as stack:
                self._join(stack)
                for number, step in enumerate(self.scenario["steps"], 1):
                    self._step(number, step)
        except StepError as error:
            failures.append(str(error))
        failures += [f"the service `{name}` did not stop cleanly" for name in services(b"-")]
        self._clear_folders(keep=bool(failures))
        return "\n".join(failures)

    def _join(self, stack: ExitStack) -> None:
        for player in self.scenario["players"]:
            argv = [self.driver.fill(word).replace("{player}", player) for word in self.driver.script["client"]]
            self.clients[player] = Client(player, argv, self.folder / f"client-{player}.log")
            stack.callback(self.clients[player].close)
        for client in self.clients.values():
            client.greet()

    def _step(self, number: int, step: Json) -> None:
        self.exchanges = []
        self._record("before", step=number, input=step)
        problem = ""
        try:
            if step["ticks"]:
                self._advance(step["ticks"], step["within"])
            else:
                self._talk(step)
            for client in self.clients.values():
                if client.process.poll():
                    raise StepError(f"the client of `{client.player}` ended with status {client.process.returncode}")
        except StepError as error:
            problem = f"step {number} (`{step['name']}`): {error}"
            raise StepError(problem) from error
        finally:
            self._record("after", step=number, replies=self.exchanges, problem=problem)

    def _talk(self, step: Json) -> None:
        def unmatched(replies: str) -> list[str]:
            return [pattern for pattern in step["expect"] if not re.search(pattern, replies, re.MULTILINE)]

        commands = [self.driver.fill(command) for command in step["commands"]]
        if step["player"]:
            client, seconds = self.clients[step["player"]], step["within"] or STALL_SECONDS
            replies = client.ask(commands, lambda text: not unmatched(text), seconds)
            self.exchanges.append({"player": client.player, "commands": commands, "reply": replies[:KEPT_CHARACTERS]})
        else:
            deadline = time.monotonic() + (step["within"] or 0)
            while unmatched(replies := "\n".join(map(self._console, commands))) and time.monotonic() < deadline:
                self.exchanges = []
                time.sleep(POLL_SECONDS)
        if missed := unmatched(replies):
            raise StepError(f"nothing matches `{missed[0]}` in the replies:\n{replies[:2000]}")

    def _advance(self, ticks: int, patience: float | None) -> None:
        before = latest = self._clock()
        self._console(self.driver.fill(self.driver.script["clock"]["advance"]).replace("{ticks}", str(ticks)))
        moved_at = time.monotonic()
        while (now := self._clock()) - before < ticks:
            # Keep the first two exchanges and the latest reading.
            del self.exchanges[2:-1]
            if now > latest:
                latest, moved_at = now, time.monotonic()
            elif time.monotonic() - moved_at > (patience or STALL_SECONDS):
                raise StepError(f"the clock stopped after {now - before} of {ticks} ticks")
            time.sleep(POLL_SECONDS)
        # A clock that runs freely can be seen at the right tick by chance, but not twice.
        if now - before == ticks:
            now = self._clock()
        if (moved := now - before) != ticks:
            raise StepError(f"the clock moved by {moved} ticks, not by {ticks}")

    def _clock(self) -> int:
        reply = self._console(self.driver.fill(self.driver.script["clock"]["read"]))
        if not (numbers := re.findall(r"-?\d+", reply)):
            raise StepError(f"the clock's reply holds no number: {reply[:200]!r}")
        return int(numbers[-1])

    def _console(self, command: str) -> str:
        process = start([self.driver.fill(word) for word in self.driver.script["console"]])
        try:
            reply = plain(process.communicate(f"{command}\n".encode(), REPLY_SECONDS)[0]).removesuffix("\n")
        except subprocess.TimeoutExpired as error:
            kill(process)
            raise StepError(f"the console gave no reply to `{command}` in {REPLY_SECONDS} s") from error
        self.exchanges.append({"command": command, "reply": reply[:KEPT_CHARACTERS]})
        if process.returncode:
            raise StepError(f"the console ended with status {process.returncode} on `{command}`:\n{reply[:2000]}")
        return reply

    def _record(self, event: str, **facts: object) -> None:
        with (self.folder / "steps.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps({"event": event, **facts}) + "\n")
        self.driver.tell(event, self.scenario, **facts)

    def _clear_folders(self, keep: bool) -> None:
        for name, folder in self.driver.values.items():
            if name.startswith("dir:"):
                kept = self.folder / "folders" / name.removeprefix("dir:")
                kept.mkdir(parents=True)
                for entry in list(Path(folder).iterdir()):
                    shutil.move(entry, kept)
        if not keep:
            shutil.rmtree(self.folder / "folders", ignore_errors=True)


class Driver:
    def __init__(self, script: Json, values: dict[str, str]) -> None:
        self.script, self.values = script, values
        self._events = Path(script["events"]).open("w", encoding="utf-8", buffering=1)  # noqa: SIM115

    def fill(self, text: str) -> str:
        for name, value in self.values.items():
            text = text.replace(f"{{{name}}}", value)
        return text

    def tell(self, event: str, scenario: Json, **facts: object) -> None:
        about = {"event": event, "path": scenario.get("path"), "name": scenario.get("name")}
        self._events.write(json.dumps(about | facts) + "\n")

    def run(self) -> bool:
        for invalid in self.script["invalid"]:
            self.tell("invalid", invalid, line=invalid["line"], message=invalid["message"])
        for scenario in self.script["scenarios"]:
            self.tell("listed", scenario)
        played = [] if self.script["listing"] else self.script["scenarios"]
        passed = [self._play(number, scenario) for number, scenario in enumerate(played, 1)]
        self.tell("end", {})
        return all(passed) and not self.script["invalid"]

    def _play(self, number: int, scenario: Json) -> bool:
        folder = Path(self.script["outbox"], f"{number:03}-{Path(scenario['path']).stem[:80]}")
        self.tell("start", scenario)
        started = time.monotonic()
        try:
            failure = Play(self, scenario, folder).run()
        except MissingProgramError as error:
            self.tell("missing", scenario, message=str(error))
            sys.exit(str(error))
        self.tell("fail" if failure else "pass", scenario, seconds=time.monotonic() - started, message=failure)
        print(f"{'FAIL' if failure else 'PASS'} {scenario['path']}\n{failure}".strip(), flush=True)
        return not failure


if __name__ == "__main__":
    placeholders = dict(argument.split("=", 1) for argument in sys.argv[2:])
    sys.exit(0 if Driver(json.loads(Path(sys.argv[1]).read_bytes()), placeholders).run() else 1)
