"""A temporary folder whose deletion nobody has to wait for."""

import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from testguard.git.temporary import temporary_root

# Tests and package managers leave read-only folders behind.
_DELETE = 'rm -rf -- "$1" || { chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }'


@contextmanager
def scratch_folder(checkout: Path) -> Iterator[Path]:
    """Deleting packages can take longer than the tests did, so it goes on in the background."""
    folder = Path(tempfile.mkdtemp(prefix="testguard-", dir=temporary_root(checkout))).resolve()
    try:
        folder.chmod(0o711)
        yield folder
    finally:
        quiet = subprocess.DEVNULL
        deletion = subprocess.Popen(
            ["/bin/sh", "-c", _DELETE, "sh", folder], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        threading.Thread(target=deletion.wait, daemon=True).start()
