"""What one change does to the tests, from source alone. No project code runs.

Start at `suite`. `roles` says which files are tests, `impact` which tests an edit can reach, and `comparison` pairs
each with its successor. `symbolic` turns both into facts, and `proof` asks the kernel (`implication`, `lemmas`) whether
the new ones say as much. If not, `growth` tells more set-up from a loss, and `explanation` shows the source to blame.
`data` compares files of test data, and `replay` plans the runs that settle what reading cannot.
"""
