"""The webhook by which a merge request or a push starts the gate, and the trigger that it calls."""

from collections.abc import Iterator
from typing import Any

from testguard.protection.gitlab.bots import Bots
from testguard.protection.gitlab.hooks import EVENTS, gate_hooks, hook_address, hook_fault
from testguard.protection.gitlab.scene import Scene, setting
from testguard.protection.setting import Setting


def webhook(scene: Scene, bots: Bots) -> Iterator[Setting]:
    remedy = f"let a webhook in {scene.judged} start the gate, with a trigger of the trigger bot"
    right = "merge requests and comments start the gate"
    if not any(hook.get("push_events") for hook in gate_hooks(scene)):
        right += f"; if pushes to {scene.judged.branch} did too, fewer merge requests would have to run the base"
    fault = hook_fault(scene) or (None if bots.hooked_trigger else "its description names no trigger of a second bot")
    yield setting("webhook", fault, right, remedy, lambda: _connect(scene, bots))

    def others() -> list[Any]:
        return [each for each in scene.gate.items("/triggers") if (each["owner"] or {}).get("id") != bots.starter]

    def delete() -> None:
        for trigger in others():
            scene.gate.send("DELETE", f"/triggers/{trigger['id']}")

    owners = ", ".join((trigger["owner"] or {}).get("username", "a deleted user") for trigger in others())
    fault = f"a pipeline started by one gives the tests' job the rights of {owners}" if owners else None
    yield setting("other triggers", fault, "none", f"delete the triggers of {owners} from {scene.gate}", delete)


def _connect(scene: Scene, bots: Bots) -> None:
    account, triggers = bots.starter_account, f"{scene.gate.root}/triggers"
    # A trigger belongs to whoever creates it, and only they can read its token.
    with account.acting() as starter:
        own = (each for each in starter.items(triggers) if (each["owner"] or {}).get("id") == account.id)
        trigger = next(own, None) or starter.send("POST", triggers, {"description": "TestGuard"})
    scene.client.conceal(trigger["token"])
    earlier = gate_hooks(scene)
    hook = {
        "url": hook_address(scene),
        "url_variables": [{"key": "trigger", "value": trigger["token"]}],
        "name": "TestGuard",
        "description": f"Starts {scene.gate} with trigger {trigger['id']}",
        # The evidence of a push to the base is the baseline for the merge requests that follow.
        "push_events": True,
        "push_events_branch_filter": scene.judged.branch,
        "enable_ssl_verification": True,
    }
    scene.judged.send("POST", "/hooks", hook | dict.fromkeys(EVENTS, True))
    for each in earlier:
        scene.judged.send("DELETE", f"/hooks/{each['id']}")
