"""TestGuard: did the tests that had to run really run, as strict as they were approved, and pass?"""
