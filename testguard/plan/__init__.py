"""Loading, deriving, freezing and comparing plans."""
