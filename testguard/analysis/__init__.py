"""Gathering facts about a change, in a process of its own.

The author's files go through native parsers. One that is made to crash, or worse, must not take the gate with it or
find a key. So the process that decides and signs only asks questions (`analyst`), and gets plain data back.
"""
