"""XML from an untrusted writer, as a stream of events. No DTD is loaded and no entity is expanded."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from testguard.reports.files import ENCODING_HELP, UnreadableReportError, decoded

MAX_DEPTH = 256
MAX_TAG_BYTES = 32 * 2**20
"""Of one tag with its attributes, or one comment. Text and CDATA are streamed, and have no limit of their own."""

Attributes = dict[str, str]

_LONGEST_ESCAPE = 48
# XML forbids control characters, raw or as references, but runners copy them in from the tests' output.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,32}[A-Za-z]")
_REFERENCE = re.compile(
    rb"&#(?:(?:27|x0{0,2}1[bB]);\[[0-9;]{0,32}[A-Za-z]"
    rb"|0{0,3}(?:[0-8]|1[124-9]|2[0-9]|3[01]);|x0{0,3}(?:[0-8bBcCeEfF]|1[0-9a-fA-F]);)"
)


class XmlReader:
    """Subclasses get `start` and `end` for each element. What they saw before a fault stays theirs."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.open_tags: list[str] = []
        """The ancestors of the element that starts or ends."""
        self._parser = expat.ParserCreate()

    def start(self, tag: str, attributes: Attributes) -> None:
        raise NotImplementedError

    def end(self, tag: str) -> None:
        return

    def send_text_to(self, receiver: Callable[[str], object] | None) -> None:
        """Text is dropped unseen while there is no receiver."""
        self._parser.CharacterDataHandler = receiver

    def refuse(self, reason: str) -> NoReturn:
        raise UnreadableReportError(self.file, f"{reason} (line {self._parser.CurrentLineNumber})")

    def parse(self) -> None:
        """Read the whole file, or raise `GateError`."""
        # Bytes that are not UTF-8 reach expat as they were, and it reads them in the encoding that the file declares.
        with decoded(self.file, "surrogateescape") as (chunks, encoding):
            # What came as UTF-16 is UTF-8 by now, whatever it declares.
            self._parser = self._new_parser(None if encoding == "utf-8" else "utf-8")
            fed = 0
            for chunk in _without_controls(text.encode(errors="surrogateescape") for text in chunks):
                self._feed(chunk, fed)
                fed += len(chunk)
                if fed - self._parser.CurrentByteIndex > MAX_TAG_BYTES:
                    self.refuse(f"has a tag of more than {MAX_TAG_BYTES // 2**20} MiB")
            self._feed(b"", fed, last=True)

    def _feed(self, chunk: bytes, offset: int, *, last: bool = False) -> None:
        try:
            self._parser.Parse(chunk, last)
        except expat.ExpatError as error:
            # expat has only "invalid token" to say of a byte in the wrong encoding.
            at = self._parser.ErrorByteIndex - offset
            if at > 0 and not chunk[at : at + 1].isascii():
                reason = f"has a character that XML or the file's encoding does not allow (line {error.lineno})"
                raise UnreadableReportError(self.file, reason, help=ENCODING_HELP) from error
            raise UnreadableReportError(self.file, f"is cut off or is not well-formed XML: {error}") from error
        except (ValueError, LookupError, OverflowError) as error:
            self.refuse(f"holds a value that is missing or cannot be read: {str(error)[:200]}")

    def _new_parser(self, encoding: str | None) -> expat.XMLParserType:
        open_tags, start, end = self.open_tags, self.start, self.end

        def on_start(tag: str, attributes: Attributes) -> None:
            start(tag, attributes)
            open_tags.append(tag)
            if len(open_tags) > MAX_DEPTH:
                self.refuse(f"nests elements more than {MAX_DEPTH} deep")

        def on_end(tag: str) -> None:
            open_tags.pop()
            end(tag)

        parser = expat.ParserCreate(encoding)
        parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = on_start, on_end
        parser.EntityDeclHandler = lambda *_: self.refuse("declares an XML entity, which no report needs")
        return parser


class _FoundRootError(Exception):
    pass


class _RootReader(XmlReader):
    def start(self, tag: str, attributes: Attributes) -> None:
        raise _FoundRootError(tag)


def root_tag(file: Path) -> str:
    """Reads no further than the first tag."""
    try:
        _RootReader(file).parse()
    except _FoundRootError as found:
        return str(found)
    raise UnreadableReportError(file, "has no root element")


def _without_controls(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held = b""
    for more in chunks:
        chunk = held + more
        # An escape that the chunk's end may have cut waits for the rest.
        cut = max(chunk.rfind(b"&", -_LONGEST_ESCAPE), chunk.rfind(b"\x1b", -_LONGEST_ESCAPE))
        chunk, held = (chunk, b"") if cut < 0 else (chunk[:cut], chunk[cut:])
        yield _cleaned(chunk)
    yield _cleaned(held)


def _cleaned(chunk: bytes) -> bytes:
    return _REFERENCE.sub(b"", _COLOUR.sub(b"", chunk)).translate(None, _CONTROLS)
