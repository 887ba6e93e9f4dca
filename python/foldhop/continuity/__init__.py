"""Whether each frame follows from the last, judged by the coordinates alone."""

from foldhop.continuity.check import TimeOrder, check_time_order, find_time_order

__all__ = ["TimeOrder", "check_time_order", "find_time_order"]
