"""The fast Walsh-Hadamard transform, and a random rotation for any dimension."""

from assocmem.transform._hadamard import fwht, ifwht
from assocmem.transform._rotation import Rotation

__all__ = ["Rotation", "fwht", "ifwht"]
