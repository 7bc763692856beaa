"""The transform and the rotation as PyTorch operators, for CPU tensors.

They keep their input's type, and work under autograd, autocast, `torch.func`, `torch.compile` and
`torch.export`. This needs the `torch` extra.
"""

from assocmem._extras import needs_extra

with needs_extra("torch"):
    from assocmem.torch._functions import Rotation, fwht, ifwht

__all__ = ["Rotation", "fwht", "ifwht"]

Rotation.__module__ = __name__  # Pickles of whole models name it.
