"""Where a sandbox's files lie on the host."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from deerflow_nb.errors import SandboxError


@dataclass(frozen=True)
class Folders:
    thread: Path  # shared by all the thread's sandboxes
    own: Path  # this sandbox's, removed when it ends

    @classmethod
    def create(cls, thread: Path) -> "Folders":
        thread.mkdir(mode=0o700, parents=True, exist_ok=True)
        thread = thread.resolve()
        (thread / "running").mkdir(mode=0o700, exist_ok=True)
        folders = cls(thread, Path(tempfile.mkdtemp(prefix="", dir=thread / "running")))
        for folder in (
            *folders.writable,
            *folders.read_only,
            folders.outbox,
            folders.home,
            folders.temporary,
            folders.shared_memory,
            folders.packages / "python",
        ):
            folder.mkdir(mode=0o700, exist_ok=True)
        return folders

    @property
    def files(self) -> Path:
        """The code's working directory."""
        return self.thread / "files"

    @property
    def uploads(self) -> Path:
        """Outside `files`, because under Landlock a writable folder can have no read-only part."""
        return self.thread / "uploads"

    @property
    def packages(self) -> Path:
        return self.thread / "packages"

    @property
    def inbox(self) -> Path:
        return self.own / "inbox"

    @property
    def outbox(self) -> Path:
        """Holds the host's FIFOs. Code can write to them, and create nothing."""
        return self.own / "outbox"

    @property
    def editable(self) -> Path:
        """Symlinks to the packages of editable installs."""
        return self.own / "editable"

    @property
    def scratch(self) -> Path:
        return self.own / "scratch"

    @property
    def home(self) -> Path:
        return self.scratch / "home"

    @property
    def temporary(self) -> Path:
        return self.scratch / "tmp"

    @property
    def shared_memory(self) -> Path:
        return self.scratch / "shm"

    @property
    def writable(self) -> tuple[Path, ...]:
        return self.files, self.scratch

    @property
    def read_only(self) -> tuple[Path, ...]:
        return self.uploads, self.packages, self.inbox, self.editable

    def place_uploads(self, as_mount_point: bool) -> None:
        """Put `uploads` in the working directory. Earlier code may have left anything under that name."""
        entry, target = self.files / "uploads", Path("../uploads")

        def in_place() -> bool:
            if entry.is_symlink():
                return not as_mount_point and entry.readlink() == target
            return as_mount_point and entry.is_dir()

        if in_place():
            return
        with contextlib.suppress(OSError):  # another sandbox of this thread may be doing the same
            if entry.is_symlink():
                entry.unlink()
            elif entry.exists():
                entry.rename(self.scratch / "displaced")
        with contextlib.suppress(FileExistsError):
            if as_mount_point:
                entry.mkdir()
            else:
                entry.symlink_to(target)
        if not in_place():
            raise SandboxError(f"{entry} is in the way of the sandbox's uploads. Remove it.")
