"""How a file shows, without any configuration, that it holds tests."""

from testguard.model.regex import Regex

LIKE_A_TEST = Regex(r"(?:[./_-](?:test|spec|e2e)|/test-[^/]+|/(?:__tests__|tests?|specs?|e2e)/.+)\.[cm]?[jt]sx?$")
"""For a path with a slash before it. It takes in the helpers among the tests too."""
DECLARES_TESTS = Regex(r"""(?m)^(await )?(describe|context|suite|it|test|specify)(\.\w+)*\(\s*["'`\[]""")
