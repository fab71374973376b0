"""`doctor --github` names each setting that is switched off, and `setup` switches it on again."""

import re

import pytest

from tests.forges.github_server import APP_ID
from tests.forges.server import Reply, Request
from tests.protection.github.admin import GATE, OWNERS, PLAN, SIGNAL
from tests.protection.github.description import reply_objection, request_objection
from tests.protection.github.server import COPY_COMMIT, SOURCE

CHECKS = "required_status_checks"
CHECK_RULES = {"required check", "sender of the check", "up-to-date branches"}
ALL_RULES = CHECK_RULES | {"stale approvals", "code-owner review", "force pushes", "deletion"}
ADMINS = {"actor_type": "RepositoryRole", "actor_id": 5}
PROTECTED = {"deployment_branch_policy": {"protected_branches": True, "custom_branch_policies": False}}
PLACEHOLDER = "YOUR-ORG/testguard/.github/workflows/gate.yml@" + "0" * 40
CLASSIC = {
    CHECKS: {"strict": True, "checks": [{"context": "testguard", "app_id": APP_ID}]},
    "required_pull_request_reviews": {"dismiss_stale_reviews": True, "require_code_owner_reviews": True},
    "enforce_admins": {"enabled": True},
    "allow_force_pushes": {"enabled": False},
}


def drop_rule(kind):
    return lambda a: a.ruleset().update(rules=[rule for rule in a.ruleset()["rules"] if rule["type"] != kind])


def set_state(**values):
    return lambda admin: vars(admin.state).update(values)


def drop_key(admin):
    admin.server.push({PLAN: re.sub(r"(?ms)^keys:.*", "", admin.server.text(PLAN))})


def use_placeholder(admin):
    admin.edit(GATE, f"acme/testguard/.github/workflows/gate.yml@{COPY_COMMIT}", PLACEHOLDER)


REPAIRED = [
    (drop_rule(CHECKS), CHECK_RULES, "without the check testguard"),
    (lambda a: a.rule(CHECKS)[CHECKS][0].pop("integration_id"), {"sender of the check"}, "others than the App"),
    (lambda a: a.rule(CHECKS)[CHECKS][0].update(integration_id=15368), {"sender of the check"}, "others than the App"),
    (lambda a: a.rule(CHECKS).update(strict_required_status_checks_policy=False), {"up-to-date branches"}, "older"),
    (lambda a: a.rule("pull_request").update(dismiss_stale_reviews_on_push=False), {"stale approvals"}, "outlives"),
    (lambda a: a.rule("pull_request").update(require_code_owner_review=False), {"code-owner review"}, "owner's"),
    (drop_rule("non_fast_forward"), {"force pushes"}, "rewritten"),
    (drop_rule("deletion"), {"deletion"}, "can be deleted"),
    (lambda a: a.ruleset().update(enforcement="disabled"), ALL_RULES, '"TestGuard" is disabled'),
    (lambda a: a.ruleset().update(enforcement="evaluate"), ALL_RULES, "only being evaluated"),
    (lambda a: a.ruleset()["conditions"]["ref_name"].update(exclude=["refs/heads/m*"]), ALL_RULES, "does not cover"),
    (lambda a: a.ruleset().update(bypass_actors=[ADMINS]), {"bypass"}, "does not bind administrators"),
    (set_state(environment={}), {"environment"}, "every branch may use it"),
    (set_state(environment=PROTECTED), {"environment"}, "protected branches"),
    (lambda a: a.state.policies.update({0: {"id": 0, "name": "main", "type": "tag"}}), {"environment"}, "tag main"),
    (lambda a: a.state.policies.update({0: {"id": 0, "name": "*", "type": "branch"}}), {"environment"}, "branch *"),
    (lambda a: a.state.secrets["environment"].pop("TESTGUARD_SIGNING_KEY"), {"signing key", "key in the plan"}, "no T"),
    (lambda a: a.server.put("secrets", "repository", "TESTGUARD_APP_KEY", "x"), {"other secrets"}, "repository secret"),
    (lambda a: a.state.variables["repository"].clear(), {"App variable"}, "is not set"),
    (lambda a: a.server.put("variables", "repository", "TESTGUARD_APP_ID", "666"), {"App variable"}, "is 666"),
    (set_state(actions={"enabled": False}), {"Actions"}, "disabled"),
    (set_state(actions={"enabled": True, "allowed_actions": "selected"}), {"allowed actions"}, "upload-artifact@"),
    (set_state(disabled_workflows={"testguard-signal.yml"}), {"testguard-signal.yml"}, "disabled_manually"),
    (set_state(copy_access="none"), {"copy of TestGuard"}, "not shared"),
    (lambda a: a.server.push({SIGNAL: None}), {"workflows"}, f"lacks {SIGNAL}"),
    (lambda a: a.server.push({GATE: None}), {"workflows", "copy of TestGuard"}, f"lacks {GATE}"),
    (lambda a: a.edit(GATE, COPY_COMMIT, "v1"), {"pinned commit"}, "can be moved"),
    (use_placeholder, {"copy of TestGuard"}, "placeholder"),
    (drop_key, {"key in the plan"}, "does not list"),
    (lambda a: a.server.push({OWNERS: "/.github/* @ana\n"}), {"code owners"}, "workflows/new.yml"),
]
FROM_ACTIONS = {CHECKS: {"checks": [{"context": "testguard", "app_id": 15368}]}}
LEFT_TO_A_PERSON = [
    (set_state(classic=FROM_ACTIONS), "other senders", "remove the check testguard from classic branch protection"),
    (lambda a: a.state.installations.clear(), "App installation", "/installations/new"),
    (lambda a: a.state.installations[APP_ID].update(suspended_at="2026-01-01T00:00:00Z"), "App installation", "unsus"),
    (lambda a: a.state.installations[APP_ID].update(permissions={}), "App installation", "may not write checks"),
    (set_state(check_suites=set()), "App installation", "does not list it for this token"),
    (lambda a: a.server.put("secrets", "organisation", "TESTGUARD_SIGNING_KEY", "x"), "other secrets", "organisation"),
    (set_state(actions={"enabled": True, "allowed_actions": "local_only"}), "allowed actions", "only actions of acme"),
    (lambda a: a.edit(GATE, "advisory: false", "advisory: ${{ vars.TRY }}"), "advisory", "only advises"),
    (lambda a: a.edit(GATE, "environment: testguard", "environment: open"), "workflows", "`environment: testguard`"),
    (lambda a: a.edit(GATE, 'bases: "main"', "bases: develop"), "workflows", "does not judge changes to main"),
    (lambda a: a.edit(SIGNAL, "pull_request_review:", "issues:"), "workflows", "does not run on pull_request_review"),
    (lambda a: a.edit(SIGNAL, "name: TestGuard signal", "name: Other"), "workflows", "does not follow the signal"),
]


@pytest.mark.parametrize(("switch_off", "names", "words"), REPAIRED, ids=[case[2] for case in REPAIRED])
def test_a_setting_is_named_and_repaired(guarded, switch_off, names, words):
    switch_off(guarded)
    problems = guarded.problems()
    assert set(problems) == names
    assert words in " ".join(problems.values())
    code, output = guarded.set_up(source=SOURCE)
    assert code == 0, output
    if guarded.server.pulls:
        guarded.merge()
        assert guarded.problems() == {}
    else:
        assert "All is set up" in output
    assert (len(guarded.state.apps), len(guarded.state.rulesets)) == (1, 1)
    assert guarded.rule(CHECKS)[CHECKS] == [{"context": "testguard", "integration_id": APP_ID}]


@pytest.mark.parametrize(("switch_off", "name", "words"), LEFT_TO_A_PERSON, ids=[case[2] for case in LEFT_TO_A_PERSON])
def test_what_only_a_person_can_repair_is_named(guarded, switch_off, name, words):
    switch_off(guarded)
    problems = guarded.problems()
    assert set(problems) == {name}
    assert words in problems[name]
    assert "` will " not in problems[name]


def test_an_installation_shows_without_a_check_suite_on_the_default_branch(guarded):
    guarded.state.check_suites.clear()
    guarded.server.push({}, "work")
    guarded.server.propose("work")
    assert guarded.problems() == {}
    guarded.state.check_suites.clear()
    guarded.state.lists_selection = True
    assert guarded.problems() == {}


def test_a_gate_that_does_not_run_on_push_is_only_told_what_that_costs(guarded):
    guarded.edit(GATE, '  push:\n    branches: ["main"]\n', "")
    assert guarded.problems() == {}
    assert "also ran on push" in guarded.run("doctor", "--github", "--format", "json")[1]


def test_rules_count_whoever_made_them(guarded):
    guarded.rule(CHECKS).update(strict_required_status_checks_policy=False)
    guarded.ruleset()["rules"].append({"type": "merge_queue"})
    guarded.ruleset().update(name="All of ours", source_type="Organization")
    guarded.state.variables["repository"].clear()
    guarded.server.put("variables", "organisation", "TESTGUARD_APP_ID", str(APP_ID))
    assert guarded.problems() == {}
    guarded.state.role = "member"
    assert "cannot read" in guarded.problems()["bypass"]
    guarded.state.classic = CLASSIC
    assert guarded.problems() == {}
    guarded.state.rulesets.clear()
    guarded.state.classic = CLASSIC | {"enforce_admins": {"enabled": False}, "allow_deletions": {"enabled": True}}
    assert set(guarded.problems()) == {"bypass", "deletion"}


def test_what_cannot_be_read_is_a_problem(guarded):
    for fragment in ("/secrets", "/rules/", "/actions/permissions", "/deployment-branch-policies"):
        guarded.server.refuse("GET", fragment, Reply({"message": "Resource not accessible"}, 403))
    guarded.server.refuse("GET", "/collaborators", Reply(b"<html>Sign in</html>"))
    problems = guarded.problems()
    for name in ("environment", "signing key", "App key", "other secrets", "rules", "Actions", "code owners"):
        assert "cannot be checked" in problems[name]


def test_the_stand_in_refuses_what_the_description_lacks():
    def request(method, body=b""):
        return Request(method, "/api/v3/repos/acme/shop/rulesets/1", {}, {}, body)

    assert request_objection(request("PUT", b'{"rules": [{"type": "deletion"}]}')) is None
    assert request_objection(request("PUT", b'{"rules": [{"type": "deletion", "strict": true}]}'))
    assert request_objection(request("PUT", b'{"rules": [{"type": "pull_request", "parameters": {}}]}'))
    assert reply_objection(request("GET"), Reply({"bypass_actors": [{"name": "ana"}]}))
