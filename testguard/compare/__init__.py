"""What one change does to the tests, from source alone. No project code runs.

Start at `suite`. `roles` says which files are tests, `impact` which tests an edit can reach, and `comparison` pairs
each with its successor. The prover (`symbolic`, `proof`, `implication`) asks whether that checks as much. `data` does
the same for files of test data, and `replay` plans the runs that settle what reading cannot.
"""
