"""Code that runs in the project's interpreter, which may be Python 3.8 and have no package that TestGuard has.

Each attempt gets a copy of this folder under a random name.
"""
