"""The only stage that runs project code."""
