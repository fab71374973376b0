"""Vitest, Jest and Playwright. What they share is in `node`."""
