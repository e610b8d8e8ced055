"""What `explain` shows."""

from __future__ import annotations

from typing import Any

from rushlight._base.callers import users_frame

_MOST_PROGRAMS = 200


class Report:
    """The programs that one call ran, with the cause and the line of each."""

    def __init__(self, turn: int = 0) -> None:
        self.turn, self.count = turn, 0
        self.entries: list[tuple[int, str | None, str, str, int]] = []

    def note_program(self, length: tuple[int], description: str | None, cause: str, culprit: Any) -> None:
        self.count += 1
        if self.count <= _MOST_PROGRAMS:
            frame = users_frame()[0]
            cause = f"{cause} {culprit.shown_as}" if culprit else cause
            self.entries.append((*length, description, cause, frame.f_code.co_filename, frame.f_lineno))

    def text(self, calls: int, rests: int) -> str:
        lines = [f"{calls} calls"]
        if rests:
            lines[0] += f", of which {rests} ran eagerly because deferring had not paid"
        if self.turn:
            lines.append(f"Programs in call {self.turn}: {self.count}")
        for length, description, cause, file, line in self.entries:
            instructions = (description or "").splitlines()
            how = "one by one" if description is None else f"as {len(instructions)} instructions"
            lines.append(f"{file}:{line}: {cause}; {length} ops ran {how}")
            lines += [f"  {instruction}" for instruction in instructions]
        return "\n".join(lines)
