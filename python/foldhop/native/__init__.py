"""What follows from the native structure alone: its contacts, Q, and the ends of folding."""

from foldhop.native.contacts import native_contacts, tertiary_contacts
from foldhop.native.ends import Ends
from foldhop.native.q import NativeFraction

__all__ = ["Ends", "NativeFraction", "native_contacts", "tertiary_contacts"]
