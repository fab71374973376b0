"""Running `setup` once for each side. Other copies start from a clone of what it made.

A checkpoint of the candidate's never serves a run of the base.
"""
