"""A file's bytes as text, in blocks of whole lines that end in a bare line feed."""

import codecs
import io
import re
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from evod.core.errors import InputError
from evod.problems.tables import limits

BLOCK = 2**20


class TextBlocks:
    """It reads once, so a pipe will do. The first block that is not ASCII decides the charset."""

    def __init__(self, origin: str, file: BinaryIO, charset: str | None, usual: str) -> None:
        """The `usual` charset is preferred to a guess, where the bytes are not Unicode."""
        self._origin, self._file, self._usual = origin, file, usual
        self.charset = charset or ""
        """Empty for as long as all is ASCII."""
        self.lines = 0

    def __iter__(self) -> Iterator[str]:
        rest, size = "", 0
        try:
            for text in self._decoded():
                if len(rest) + len(text.partition("\n")[0]) > limits.ROW_CHARACTERS:
                    raise InputError(
                        f"{self._origin}, row {self.lines + 1:,} is too long: the limit is "
                        f"{limits.ROW_CHARACTERS:,} characters. Shorten or delete it."
                    )
                if (size := size + len(text)) > limits.CHARACTERS:
                    raise InputError(
                        f"{self._origin} has more than {limits.CHARACTERS:,} characters, the "
                        "limit. Use a part of its rows."
                    )
                whole, newline, rest = (rest + text).rpartition("\n")
                if newline:
                    self.lines += whole.count("\n") + 1
                    yield whole + newline
        except (UnicodeError, LookupError):
            raise InputError(
                f"{self._origin} is not {self.charset or 'any kind of'} text throughout. "
                "Name its encoding with --charset, or save it as 'CSV UTF-8'."
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {self._origin}: {error}.") from None
        if rest:
            yield rest + "\n"

    def _decoded(self) -> Iterator[str]:
        line_ends, decoder = io.IncrementalNewlineDecoder(None, translate=True), None
        while True:
            block = self._file.read(BLOCK)
            if not decoder and (self.charset or not block.isascii() or b"\0" in block):
                self.charset = self.charset or _charset(block, self._usual)
                "".encode(self.charset)  # Refuses codecs, such as rot13, that are not for text.
                decoder = codecs.getincrementaldecoder(self.charset)()
            text = decoder.decode(block, not block) if decoder else block.decode()
            yield line_ends.decode(text.removeprefix("\ufeff"), not block)
            if not block:
                return


def _charset(block: bytes, usual: str) -> str:
    if 8 * block.count(0) < len(block):  # Or else it is UTF-16 or UTF-32, or no text at all.
        try:
            codecs.utf_8_decode(block, "strict", len(block) < BLOCK)
        except UnicodeError:
            if usual and not usual.lower().startswith("utf"):
                return usual
            # A few accents among ASCII letters are too little for the library to go by.
            if not re.search(rb"[\x80-\xff]{3}", block):
                return "cp1252"
        else:
            return "utf-8"
    from charset_normalizer import from_bytes

    whole_lines = block.rpartition(b"\n")[0] if len(block) == BLOCK and 0 not in block else block
    if not (match := from_bytes(whole_lines).best()):
        raise UnicodeError
    return match.encoding
