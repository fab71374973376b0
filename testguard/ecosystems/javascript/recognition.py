"""How a file shows, without any configuration, that it holds tests."""

import re

LIKE_A_TEST = re.compile(r"(?:[./_-](?:test|spec|e2e)|/test-[^/]+|/(?:__tests__|tests?|specs?|e2e)/.+)\.[cm]?[jt]sx?$")
"""For a path with a slash before it. It takes in the helpers among the tests too."""
DECLARES_TESTS = re.compile(r"""(?m)^(await )?(describe|context|suite|it|test|specify)(\.\w+)*\(\s*["'`\[]""")
