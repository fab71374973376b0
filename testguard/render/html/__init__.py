"""One self-contained page for a reviewer or an auditor."""

from testguard.render.html.page import html

__all__ = ["html"]
