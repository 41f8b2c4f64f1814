"""Writing the files that people take away."""

import os
import shutil
import stat
from pathlib import Path
from tempfile import TemporaryDirectory

from evod.core.errors import InputError


def save(content: bytes, path: Path) -> None:
    """A failure leaves an existing file as it was, and a success leaves it as private as it was.

    A symbolic link stays, and the file that it names is written.
    """
    real = Path(os.path.realpath(path))
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must not be replaced.
            path.write_bytes(content)
            return
        with TemporaryDirectory(prefix=".evod-", dir=real.parent) as folder:
            draft = Path(folder, real.name)
            draft.write_bytes(content)
            if os.path.lexists(real):
                _copy_access(real, draft)
            draft.replace(real)
    except FileNotFoundError:
        folder = str(real.parent if path.is_symlink() else path.parent)
        raise InputError(f"There is no folder {folder}. Create it, or name another.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def _copy_access(old: Path, new: Path) -> None:
    status = old.stat()
    shutil.copystat(old, new)  # Unlike `copymode`, this brings access control lists too.
    os.utime(new)
    try:
        os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
    except PermissionError:  # What the old group could do must not pass to another.
        new.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)
