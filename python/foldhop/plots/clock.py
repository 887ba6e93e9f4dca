"""Frames as the time that a reader knows."""

from dataclasses import dataclass

from foldhop.times import TimeUnit


@dataclass(frozen=True)
class Clock:
    """One frame lasts ``frame_time`` of ``time_unit``."""

    frame_time: float = 1.0
    time_unit: TimeUnit = "frames"

    @property
    def unit(self) -> str:
        """The unit in words. Reduced time must never pass for physical time."""
        return "reduced time units" if self.time_unit == "reduced" else self.time_unit

    def times(self, *frames: float | None) -> tuple[float | None, ...]:
        """Each number of frames, if there is one, in the unit."""
        return tuple(None if count is None else count * self.frame_time for count in frames)

    def label(self, quantity: str) -> str:
        """The title of an axis or a column."""
        return f"{quantity} ({self.unit})"


FRAMES = Clock()
