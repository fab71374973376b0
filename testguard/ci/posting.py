"""What a run may post on a commit on which other runs post too. The latest post is the one that shows."""

from dataclasses import dataclass

from testguard.forges.base import Forge, Mark, PinnedChange, Post, Verdict
from testguard.forges.log import say
from testguard.model.codes import Code
from testguard.model.finding import GateError


@dataclass(frozen=True)
class Posting:
    forge: Forge
    change: PinnedChange

    def remembered(self) -> list[Post]:
        """Return the posts under both names: a failure, and findings that were shown, outlast the advisory check."""
        modes = (self.change.model_copy(update={"advisory": advisory}) for advisory in (False, True))
        return [post for change in modes for post in self.forge.posts(change)]

    def announce(self) -> None:
        if self._newer_base_is_posted(self._on_candidate()):
            say("a result against a newer base has been posted, so this run is not announced")
        else:
            self.forge.announce(self.change)

    def publish(self, verdict: Verdict, *, cancelled: bool = False) -> None:
        """Post the verdict, or raise `GateError`."""
        posts, mark = self._on_candidate(), verdict.mark
        # However late it comes, a failure speaks against a pass of the same tree and plan.
        rivals = [post for post in posts if not (mark.failed and post.mark.key == mark.key)]
        if self._newer_base_is_posted(rivals):
            message = "a result against a newer base has been posted, so this one is not"
            raise GateError(Code.EVIDENCE_STALE, message, help="see that result, or start the gate again")
        is_overtaken = any(self._announces_this_run(post.mark) for post in posts[:-1])
        if cancelled and is_overtaken and not mark.failed:
            say("another run has taken over the check, so this cancelled one posts nothing")
        else:
            self.forge.publish(self.change, verdict)

    def close(self, verdict: Verdict) -> bool:
        """Post the verdict if the commit still shows this run as running. Say whether it did."""
        is_open = any(self._announces_this_run(post.mark) for post in self._on_candidate()[-1:])
        if is_open:
            self.forge.publish(self.change, verdict)
        return is_open

    def _announces_this_run(self, mark: Mark) -> bool:
        return mark.running == self.forge.run_id

    def _on_candidate(self) -> list[Post]:
        return [post for post in self.forge.posts(self.change) if post.commit == self.change.candidate]

    def _newer_base_is_posted(self, posts: list[Post]) -> bool:
        change, clone = self.change, self.forge.clone
        bases = {post.mark.base for post in posts}
        if change.pushed or bases <= {change.base} or clone.tip(f"refs/heads/{change.branch}") == change.base:
            return False
        clone.fetch_history(change.base)
        return not all(clone.contains(change.base, base) for base in bases)
