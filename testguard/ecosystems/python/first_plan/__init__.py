"""The `setup` of a Python suite: what its tests need, and the steps that install it."""
