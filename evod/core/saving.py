"""Writing the files that people take away."""

from pathlib import Path
from tempfile import TemporaryDirectory

from evod.core.errors import InputError


def save(content: bytes, path: Path) -> None:
    """A failure leaves an existing file as it was."""
    try:
        with TemporaryDirectory(prefix=".evod-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(content)
            draft.replace(path)
    except FileNotFoundError:
        raise InputError(f"There is no folder {path.parent}. Create it, or name another.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None
