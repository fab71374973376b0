"""Runs a test on symbols, to learn which checks it reaches, on what, and after which effects."""
