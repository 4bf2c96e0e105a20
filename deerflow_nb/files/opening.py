"""From a path to bytes and text: compression, size limits, encodings and clear refusals."""

import bz2
import codecs
import contextlib
import gzip
import importlib
import lzma
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deerflow_nb.data.wording import cut, label
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.files.kinds import suffixes

MAX_BYTES = 50 << 30
MAX_RATIO = 200  # real tables pack about tenfold
ALWAYS_UNPACKED = 128 << 20
BLOCK = 1 << 20
OLE_MAGIC = b"\xd0\xcf\x11\xe0"  # old Office files, and new ones once they have a password
UNPACKERS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
# What Windows saves in, by region. Allowed every encoding, a detector picks exotic ones for short files.
_LEGACY = ("cp1252", "gb18030", "big5", "cp932", "cp949", "cp1251", "cp1250")


@dataclass(frozen=True)
class Source:
    """A file, or one member of a zip archive."""

    path: str
    suffix: str
    compression: str
    size: int  # unpacked
    member: str | None = None

    @contextlib.contextmanager
    def open(self) -> Iterator[Any]:
        if self.member is not None:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as member:
                yield member
        else:
            with Path(self.path).open("rb") as packed:
                yield _unpacking(packed, self.compression)

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(size))


def sources_in(path: str) -> list[Source]:
    """The file, or the members of a zip archive, measured and within the limits."""
    file = Path(path)
    if not file.is_file():
        raise UsageError(f"There is no file at {label(path)}. Check the path.")
    suffix, compression = suffixes(file.name)
    size = file.stat().st_size
    if not size:
        raise UsageError(f"{label(path)} is empty. Save or download it again.")
    if compression == ".zip":
        return [
            Source(
                path, suffixes(member.filename)[0] or suffix, compression, member.file_size, member.filename
            )
            for member in zip_members(path)
            if member.file_size and not member.filename.startswith("__MACOSX/")
        ]
    if compression:
        size = 0
        with file.open("rb") as packed, _unpacking(packed, compression) as stream:
            while block := stream.read(BLOCK):
                size += len(block)
                _refuse_bomb(path, size, packed.tell())
    refuse_over(path, size, MAX_BYTES)
    return [Source(path, suffix, compression, size)]


def zip_members(path: Any, name: str | None = None) -> list[zipfile.ZipInfo]:
    """Python gives no more of a member than its declared size, but inflates bzip2 and LZMA without a bound."""
    name = name or path
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise locked(name)
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise UsageError(
            f"{label(name)} is not a plain ZIP archive. Unpack it, or pack it again with Deflate."
        )
    _refuse_bomb(name, sum(member.file_size for member in members), Path(name).stat().st_size)
    return members


def _unpacking(packed: Any, compression: str) -> Any:
    if compression == ".zst":
        import pyarrow as pa

        return pa.CompressedInputStream(packed, "zstd")
    openers: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
    return openers[compression](packed) if compression else packed


def _refuse_bomb(path: str, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_RATIO * packed):
        raise UsageError(
            f"{label(path)} unpacks to over {MAX_RATIO} times its size, as a zip bomb does. "
            "If you trust it, unpack it or save it as CSV yourself."
        )
    refuse_over(path, unpacked, MAX_BYTES)


def refuse_over(path: str, size: int, limit: int, fix: str = "Split it into smaller files.") -> None:
    if size > limit:
        raise UsageError(
            f"{label(path)} holds {size >> 20:,} MB, over the limit of {limit >> 20:,} MB. {fix}"
        )


def locked(path: str) -> UsageError:
    return UsageError(f"{label(path)} is encrypted. Save a copy without the password.")


@contextlib.contextmanager
def refusing_damage(path: str, quote_cause: bool = True) -> Iterator[None]:
    """Each parser fails in its own way. Its message may quote the file's contents."""
    try:
        yield
    except DeerFlowError:
        raise
    except MemoryError:
        raise UsageError(f"{label(path)} does not fit in memory. Split it into smaller files.") from None
    except PermissionError:
        raise UsageError(f"There is no permission to read {label(path)}. Read a copy of it.") from None
    except Exception as error:
        cause = f": {cut(' '.join(str(error).split()), 200)}" if quote_cause else ""
        raise UsageError(
            f"{label(path)} is damaged, or is not what its name says ({type(error).__name__}{cause}). "
            "Save or download it again."
        ) from error


def require(module: str, purpose: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise UsageError(f"{purpose} needs an extra. Run: pip install 'deerflow-nb[{extra}]'") from None


def encoding_of(data: bytes, path: str, is_whole: bool = True) -> str:
    """The encoding of a text, or of its start."""
    if b"\0" not in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        with contextlib.suppress(UnicodeDecodeError):
            codecs.getincrementaldecoder("utf-8")().decode(data, is_whole)
            return "utf-8"
        # Figures, plain ASCII and repeated cells would drown the evidence.
        cells = dict.fromkeys(re.split(rb"[,;\t\r\n]", data)[: None if is_whole else -1])
        data = b" ".join(cell for cell in cells if not cell.isascii()) or data
    import chardet

    wide = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
    found = chardet.detect(data, include_encodings=(*_LEGACY, *wide))["encoding"]
    if found is None:
        raise UsageError(
            f"{label(path)} is not text: it may be damaged or encrypted. Save it again as UTF-8."
        )
    return codecs.lookup(found).name.removesuffix("-sig")


def physical_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().total)
