"""What the checks find."""

from dataclasses import dataclass
from typing import Literal, Self

from roadside.errors import UserError


@dataclass(frozen=True)
class CheckResult:
    check: str
    result: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str | None = None

    @classmethod
    def failure(cls, check: str, error: UserError | OSError) -> Self:
        error = UserError.from_os_error(error) if isinstance(error, OSError) else error
        return cls(check, "failed", f"{error.subject}: {error.cause}", error.remedy)


@dataclass(frozen=True)
class Mistake:
    kind: Literal["swapped", "position", "clock", "gain", "unheard"]
    nodes: tuple[str, ...]
    detail: str
    remedy: str
