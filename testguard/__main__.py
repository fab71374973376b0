"""`python -m testguard`."""

from testguard.cli import main

main()
