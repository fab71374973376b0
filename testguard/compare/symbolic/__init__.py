"""Runs a test on symbols, to learn which checks it reaches, on what, and after which effects.

A `Machine` is the state of one run, in three parts: `control` (how it got here), `heap` (what was done to which
object) and `recorder` (what is known if the test passes). The other modules are plain functions over that state, one
for each part of the language. `evaluator` puts them together.
"""
