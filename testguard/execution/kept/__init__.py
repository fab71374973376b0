"""Keeping the caches that tools fill in a run of the base, and starting later copies with them.

Nothing that any other run wrote is kept, and an entry serves only checks against the very commit that made it.
"""
