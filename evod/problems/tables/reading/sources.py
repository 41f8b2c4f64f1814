"""Opening a table, from a file, from standard input or from memory."""

import gzip
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from evod.core.errors import InputError
from evod.networks.description import Description
from evod.problems.tables.reading.memory import InMemory
from evod.problems.tables.reading.overrides import Overrides
from evod.problems.tables.reading.raw import RawTable

Source = Path | Mapping[Any, Any]
"""A file, `-` for standard input, or columns by name."""

_WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
_UNREAD = {".arff": "an ARFF file", ".json": "JSON", ".jsonl": "JSON", ".zip": "a zip archive"}


@contextmanager
def open_table(
    source: Source,
    known: Collection[str],
    given: Overrides,
    trained: Description = Description(),  # noqa: B008
) -> Iterator[RawTable]:
    """Names that are `known` to be among its columns help to find its header.

    What the file leaves open is taken to be as in the table that a model was `trained` on.
    """
    if not isinstance(source, Path):
        yield InMemory(source)
        return
    # Each reader's library is slow to import, and is loaded only for its own files.
    suffix = Path(source.name.lower().removesuffix(".gz")).suffix
    is_piped = str(source) == "-"
    if not is_piped and (not source.exists() or source.is_dir()):
        raise InputError(f"There is no file {source}. Check the path.")
    if suffix in _UNREAD:
        raise InputError(
            f"{source} is {_UNREAD[suffix]}, and evod reads CSV, TSV, Parquet and Excel. "
            "Save it as one of those."
        )
    if suffix in (".parquet", ".pq"):
        from evod.problems.tables.reading.parquet import Parquet

        yield Parquet(source)
    elif suffix in _WORKBOOKS:
        from evod.problems.tables.reading.workbook import Workbook

        yield Workbook(source, known, given, trained)
    else:
        from evod.problems.tables.reading.delimited import Delimited

        with ExitStack() as files:
            try:
                file: Any = sys.stdin.buffer if is_piped else files.enter_context(source.open("rb"))
            except OSError as error:
                raise InputError(f"Cannot read {source}: {error.strerror}.") from None
            if source.suffix.lower() == ".gz":
                file = files.enter_context(gzip.open(file))
            # It has no name, so that nothing is left behind however the process ends.
            copy = files.enter_context(TemporaryFile(prefix="evod-"))
            origin = "Standard input" if is_piped else str(source)
            yield Delimited(origin, file, copy, known, given, trained)
