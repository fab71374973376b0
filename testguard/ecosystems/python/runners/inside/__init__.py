"""Code that runs in the project's interpreter. It needs only the standard library of Python 3.8 or newer."""
