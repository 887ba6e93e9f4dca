"""What follows from the native structure alone: its contacts, Q, and the ends of folding."""

from foldhop.native.contacts import native_contacts, tertiary_contacts
from foldhop.native.elements import Element, find_elements, native_pairs
from foldhop.native.ends import FOLDED, NEITHER, UNFOLDED, Ends
from foldhop.native.q import NativeFraction, Nativeness

__all__ = [
    "FOLDED",
    "NEITHER",
    "UNFOLDED",
    "Element",
    "Ends",
    "NativeFraction",
    "Nativeness",
    "find_elements",
    "native_contacts",
    "native_pairs",
    "tertiary_contacts",
]
