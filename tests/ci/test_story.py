"""The life of a pull request, the same on both platforms."""

import testguard
from tests.ci.worlds import HONEST, UNRELIABLE, WEAKENED, digest_in


def test_from_an_honest_change_to_a_manual_verification(world):
    world.push(HONEST)
    job = world.run()
    assert (job.code, world.green, world.test_runs) == (0, True, 1), job.log
    (bundle,) = job.folder.glob("*/bundle")
    assert testguard.verify(bundle, world.project.path, base="main", candidate="change").decision == "ALLOW"
    assert "<html" in bundle.with_name("report.html").read_text()

    world.push(WEAKENED)
    assert (world.run().code, world.green, world.test_runs) == (3, False, 2)
    assert "plan-weakened" in world.summary

    command = f"testguard approve {digest_in(world.summary)}"
    job = world.run(world.comment("ana", command))
    assert (job.code, world.green) == (3, False)
    assert "the approval by ana does not count: they are the author" in job.log

    job = world.run(world.approve("ben"))
    assert (job.code, world.green, world.test_runs) == (0, True, 2), job.log
    (bundle,) = job.folder.glob("*/bundle")
    assert testguard.verify(bundle, world.project.path, base="main", candidate="change").approval.by == "ben"

    world.push({"README.md": "A new push.\n"})
    assert (world.run().code, world.green, world.test_runs) == (3, False, 3)

    world.project.git("reset", "-q", "--hard", "main")
    world.push(UNRELIABLE)
    assert (world.run(RAIN="1").code, world.green) == (2, False)
    assert (world.run(world.dispatch(rerun=True)).code, world.green, world.test_runs) == (3, False, 5)
    assert "flaky" in world.summary

    world.approve("ben")
    assert (world.run(world.dispatch()).code, world.green, world.test_runs) == (0, True, 5)

    world.advance({"NEWS.md": "The base moves on.\n"})
    assert (world.run(world.dispatch()).code, world.green, world.test_runs) == (0, True, 6)
