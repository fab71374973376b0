"""One run, from the orders to the last dead process."""

from __future__ import annotations

import marshal
import os
import sys

from .children import Child, Children, FaultError, NotStartedError, StoppedError, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .orders import Orders


def main() -> None:
    orders: Orders = marshal.load(sys.stdin.buffer)
    send("listening")
    if sys.platform == "linux":
        from .linux import become_supervisor, mount_overlays

        become_supervisor()
        mount_overlays(orders["confinement"])
    children = Children(orders)
    try:
        _run(orders, children)
    except NotStartedError as error:
        send("not-found", str(error))
    except FaultError as error:
        send("fault", str(error))
    except StoppedError:
        if children.terminate():
            send("killed")
    finally:
        # Also reached by BrokenPipeError, which means that TestGuard has died.
        children.kill_all()
    children.drain()
    send("done")
    os._exit(0)


def _run(orders: Orders, children: Children) -> None:
    if not orders["services"] and not orders["services_on_request"]:
        _finish(_start(orders, children), children)
        return

    from .services import Services

    services = Services(orders, children)
    if orders["services_on_request"]:
        import socket

        ours, theirs = socket.socketpair()
        with theirs:
            command = _start(orders, children, theirs.fileno())
        services.serve(command, ours.fileno())
    else:
        services.start()
        command = _start(orders, children)
    _finish(command, children)
    for name in services.stop():
        send("unclean", name)


def _start(orders: Orders, children: Children, stdin: int | None = None) -> Child:
    command = children.start(orders["argv"], "output", stdin)
    send("started")
    return command


def _finish(command: Child, children: Children) -> None:
    children.wait(command.ended)
    send("code", str(command.code))
