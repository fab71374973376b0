"""One folder for each ecosystem, with all that is particular to it.

Nothing outside imports them. The core finds each through its `ECOSYSTEM`, which `adapters.registry` looks up.
"""
