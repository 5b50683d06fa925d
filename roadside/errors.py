"""The one way to tell a user what is wrong."""

import errno
from typing import Self

_REMEDIES = {
    errno.ENOENT: "Check the path",
    errno.EISDIR: "Name a file, not a folder",
    errno.EACCES: "Check its owner and permissions",
    errno.EROFS: "Check the disk, and mount it for writing",
    errno.ENOSPC: "Free some disk space",
    errno.EADDRINUSE: "Stop what uses the port, or choose another",
}


class UserError(Exception):
    """Something the user can fix: what is wrong (a file, a device), why, and what to do."""

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(str(subject), cause, remedy)
        self.subject, self.cause, self.remedy = str(subject), cause.rstrip("."), remedy.rstrip(".")

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause}. {self.remedy}."

    @classmethod
    def from_os_error(cls, error: OSError) -> Self:
        remedy = _REMEDIES.get(error.errno or 0, "Fix that and try again")
        return cls(error.filename or "system", error.strerror or str(error), remedy)
