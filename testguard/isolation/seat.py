"""One set of paths, for a copy, a home and temporary files, at which several sandboxes take turns.

What `setup` installs names the folders that it was installed in. Without mounts, a clone must be moved there to work.
"""

import os
from pathlib import Path
from typing import NamedTuple


class Folders(NamedTuple):
    copy: Path
    home: Path
    temporary: Path

    @classmethod
    def inside(cls, folder: Path) -> "Folders":
        return cls(folder / "copy", folder / "home", folder / "tmp")


class Seat:
    def __init__(self, folders: Folders, parking: Folders) -> None:
        """`parking` is where the first occupant waits while another has its turn."""
        self._folders, self._occupant = folders, parking

    def give_to(self, parking: Folders) -> None:
        """An occupant is known by the place where it waits."""
        if parking != self._occupant:
            for seat, leaving, coming in zip(self._folders, self._occupant, parking, strict=True):
                if not os.path.lexists(seat):  # At `process` isolation a test can delete it.
                    seat.mkdir()
                seat.rename(leaving)
                coming.rename(seat)
            self._occupant = parking
