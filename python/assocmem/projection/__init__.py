"""Memory in context: subspaces, the matrix model, and the spaces that vectors come from."""

from assocmem.projection._conceptual_space import ConceptualSpace
from assocmem.projection._context_memory import ContextMemory
from assocmem.projection._matrix_memory import MatrixMemory
from assocmem.projection._measurement import measure, negate
from assocmem.projection._sparse_codebook import SparseCodebook
from assocmem.projection._subspace import Subspace
from assocmem.projection._word_space import word_space

__all__ = [
    "ConceptualSpace",
    "ContextMemory",
    "MatrixMemory",
    "SparseCodebook",
    "Subspace",
    "measure",
    "negate",
    "word_space",
]
