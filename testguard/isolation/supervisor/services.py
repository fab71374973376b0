"""The servers of a suite: started in order, stopped in reverse."""

from __future__ import annotations

import os
import re
import signal

from .children import Child, Children, FaultError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .orders import Orders, ServiceOrders

_CLEAN_CODES = (0, -signal.SIGTERM, 128 + signal.SIGTERM)


class Services:
    def __init__(self, orders: Orders, children: Children) -> None:
        self._orders, self._children = orders, children
        self._running: list[tuple[ServiceOrders, Child]] = []
        # A server that reads a console from stdin may stop at its end, so it gets one that stays open.
        self._silence, _ = os.pipe()

    def start(self) -> None:
        for service in self._orders["services"]:
            self._start(service)

    def stop(self) -> list[str]:
        """Return the names of those that did not stop cleanly."""
        running, self._running = self._running, []
        return [service["name"] for service, child in reversed(running) if not self._stop(service, child)]

    def serve(self, command: Child, line: int) -> None:
        """Answer a command that starts (`+`) and stops (`-`) the services itself, until it ends."""
        while self._children.wait(command.ended, watch=line) and not command.ended():
            request = os.read(line, 1)
            if not request:
                return
            unclean = self.stop()
            if request == b"+":
                self.start()
            os.write(line, " ".join(unclean).encode() + b"\n")

    def _start(self, service: ServiceOrders) -> None:
        child = self._children.start(service["argv"], f"service:{service['name']}", self._silence)
        self._running.append((service, child))
        self._children.wait(lambda: child.ended() or _printed(child, service["ready"]), service["ready_timeout"])
        self._children.drain()
        if child.code not in (None, 0) or not _printed(child, service["ready"]):
            how = f"ended with status {child.code}" if child.ended() else f"ran for {service['ready_timeout']:g} s"
            last = child.recent.decode(errors="replace").strip().rpartition("\n")[2]
            raise FaultError(
                f"the service `{service['name']}` {how} without getting ready (`{service['ready']}`)"
                + (f"; its last line was: {last}" if last else "")
            )

    def _stop(self, service: ServiceOrders, child: Child) -> bool:
        if child.ended():
            return False
        self._children.drain()
        child.recent = b""
        if service["stop"] is None or not self._orders["console"]:
            child.signal(signal.SIGTERM)
        else:
            stdin, writer = os.pipe()
            os.write(writer, service["stop"].encode() + b"\n")
            os.close(writer)
            self._children.start(self._orders["console"], "service:.console", stdin)
            os.close(stdin)
        if not self._children.wait(child.ended, service["ready_timeout"]):
            self._children.terminate(child)
            return False
        self._children.drain()
        child.signal(signal.SIGKILL)
        return child.code in _CLEAN_CODES and _printed(child, service["stopped"] or "")


def _printed(child: Child, pattern: str) -> bool:
    text = child.recent.decode(errors="replace").replace("\r\n", "\n")
    return re.search(pattern, text, re.MULTILINE) is not None
