"""What the tools of an ecosystem keep outside a commit: in the home, the environment and ignored files."""


class Toolchain:
    pass
