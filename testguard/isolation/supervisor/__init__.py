"""The first process of every run: it starts services and the command, confines them, and outlives them all.

It runs in a bare interpreter, outside the `testguard` package, once per command. So it imports only its siblings and
the cheapest parts of the standard library. Its orders come on stdin, and what happens goes to stdout as frames.
"""
