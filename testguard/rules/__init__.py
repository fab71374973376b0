"""Pure functions from facts to findings, and the decision."""
