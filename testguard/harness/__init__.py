"""The parts from which an ecosystem builds its comparison of two harnesses.

A suite's harness is what runs its tests: the runner's configuration, its hooks, and the scripts that start it.
"""
