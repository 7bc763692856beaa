"""Structures as sums of outer products."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import Array, as_vectors, require_ordered
from assocmem._inputs.blocks import blocks
from assocmem._inputs.names import Name
from assocmem._inputs.scalars import check_float, check_seed
from assocmem._inputs.vectors import nested
from assocmem._storage import Saveable, State
from assocmem.codebook import Codebook
from assocmem.codebook._codebook import codebook_owning
from assocmem.tpr._bindings import Bindings, Structure, Symbols
from assocmem.tpr._codes import Codes, duals, generator, pursue


class ConceptualArray(np.ndarray):
    """An array of states in conceptual coordinates, as an `Outcome` holds them.

    A `Space` knows it from a neural vector, and converts it where it needs one. Its rows, multiples
    and means keep the type; a sum or product with a plain array does not.

    Examples
    --------
    >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B | X Y", size=2))
    >>> network.space.decode(network.parse("A B").states.mean(axis=0))
    {'(0,1)': 'A', '(1,2)': 'B', '(0,1,2)': 'S[1]', '(0,2)': 'S'}
    """

    __module__ = "assocmem.tpr"
    __array_priority__ = -1.0

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # NumPy 1 asks even where a plain operand has the higher priority.
        mixed = context and any(
            type(operand) is np.ndarray for operand in context[1][: context[0].nin]
        )
        is_state = array.shape[-1:] == self.shape[-1:] and array.dtype.kind == "f"
        return array.view(ConceptualArray) if is_state and not mixed else array.view(np.ndarray)[()]


class Space(Saveable, saved_as="Space"):
    """A vector space in which a structure is the sum of its filler-role bindings.

    With the codes as the columns of F and R, the activations C (fillers by roles) have the
    *neural* vector ``a = vec(F C R')``. The *conceptual* vector is ``vec(C)``. In both, the filler
    index runs fastest.

    A *structure* is an iterable of bindings, each ``"filler/role"`` or ``(filler, role)``, a
    mapping from bindings to activations, or ``{role: filler}`` as `decode` gives it.

    Parameters
    ----------
    fillers, roles : sequence of str or int, or Codebook
        Names, which get random unit codes, or a real codebook, whose vectors are used as they are.
    filler_dim, role_dim : int, optional
        The length of a code; by default the number of symbols. Codes are orthonormal if there is
        room for that, and independent random directions otherwise.
    filler_similarity, role_similarity : float or array_like, optional
        The dot product of every two codes, or their whole Gram matrix.
    seed : int

    Examples
    --------
    >>> space = am.tpr.Space(["dog", "bites", "man"], ["agent", "action", "patient"])
    >>> a = space.encode(["man/agent", "bites/action", ("dog", "patient")])
    >>> a.shape
    (9,)
    >>> space.decode(a)
    {'agent': 'man', 'action': 'bites', 'patient': 'dog'}
    """

    def __init__(
        self,
        fillers: Iterable[Name] | Codebook,
        roles: Iterable[Name] | Codebook,
        *,
        filler_dim: int | None = None,
        role_dim: int | None = None,
        filler_similarity: ArrayLike | None = None,
        role_similarity: ArrayLike | None = None,
        seed: int = 0,
    ) -> None:
        seed = check_seed(seed)
        self._bindings = names = Bindings(fillers, roles)
        self._fillers = _codes(fillers, names.fillers, filler_dim, filler_similarity, seed)
        self._roles = _codes(roles, names.roles, role_dim, role_similarity, seed)

    @property
    def fillers(self) -> tuple[Name, ...]:
        """The fillers' names."""
        return self._bindings.fillers.names

    @property
    def roles(self) -> tuple[Name, ...]:
        """The roles' names."""
        return self._bindings.roles.names

    @property
    def bindings(self) -> tuple[str, ...]:
        """The names ``"filler/role"``; filler f in role r has number ``f + len(fillers) * r``."""
        return self._bindings.names

    @property
    def dim(self) -> int:
        """The length of a neural vector, ``filler_dim * role_dim``."""
        return self._fillers.dim * self._roles.dim

    @property
    def filler_codes(self) -> Array:
        """F, of shape ``(filler_dim, len(fillers))``, read-only."""
        return self._fillers.rows.T

    @property
    def role_codes(self) -> Array:
        """R, of shape ``(role_dim, len(roles))``, read-only."""
        return self._roles.rows.T

    def __repr__(self) -> str:
        return (
            f"<Space of {len(self.fillers):,} fillers, {len(self.roles):,} roles, dim={self.dim}>"
        )

    def encode(self, structure: Structure) -> Array:
        """Return the neural vector of a structure, of shape ``(dim,)``.

        Examples
        --------
        >>> space = am.tpr.Space(["A", "B"], ["left", "right"])
        >>> np.allclose(space.encode({"A/left": 0.5}), space.encode(["A/left"]) / 2)
        True
        """
        vector = np.empty((self._roles.dim, self._fillers.dim))
        self._encode_into(vector, structure)
        return vector.ravel()

    def encode_many(self, structures: Iterable[Structure]) -> Array:
        """Return a matrix with the neural vector of each structure as a row.

        Examples
        --------
        >>> am.tpr.Space(["A", "B"], [0, 1]).encode_many([[("A", 0)], [("B", 1)], []]).shape
        (3, 4)
        """
        require_ordered(structures, "structures")
        if isinstance(structures, str) or not isinstance(structures, Iterable):
            raise TypeError(f"structures must be an iterable of structures, got {structures!r}")
        structures = list(structures)
        vectors = np.empty((len(structures), self._roles.dim, self._fillers.dim))
        for vector, structure in zip(vectors, structures, strict=True):
            self._encode_into(vector, structure)
        return vectors.reshape(-1, self.dim)

    def to_conceptual(self, a: ArrayLike) -> Array:
        """Return ``vec(F+ A R+')``, the activation of each binding, along the last axis.

        Raises
        ------
        ValueError
            If the codes are linearly dependent, as with fewer dimensions than symbols.

        Examples
        --------
        >>> space = am.tpr.Space(["A", "B"], ["left", "right"])
        >>> np.allclose(space.to_conceptual(space.encode(["B/left"])), [0, 1, 0, 0])
        True
        """
        fillers, roles = duals(self._fillers, self._roles)
        return _change_basis(self._neural(a), "a", fillers.T, roles)

    def to_neural(self, c: ArrayLike) -> Array:
        """Return ``vec(F C R')`` for the bindings' activations along the last axis of `c`.

        Examples
        --------
        >>> space = am.tpr.Space(["A", "B"], ["left", "right"])
        >>> np.allclose(space.to_neural([0, 1, 0, 0]), space.encode(["B/left"]))
        True
        """
        return _change_basis(c, "c", self._fillers.rows, self._roles.rows.T)

    def unbind(self, a: ArrayLike, role: Name) -> Array:
        """Return the filler vector in `role`, of shape ``(..., filler_dim)``.

        It is exact if the roles' codes are linearly independent.

        Examples
        --------
        >>> space = am.tpr.Space(["A", "B"], ["left", "right"])
        >>> filler = space.unbind(space.encode(["B/left", "A/right"]), "left")
        >>> np.allclose(filler, space.filler_codes[:, 1])
        True
        """
        unbinder = self._roles.unbinders[self._bindings.roles.position(role)]
        rows, batch = as_vectors(self._neural(a), "a", self.dim)
        fillers: Array = unbinder @ rows.reshape(*batch, len(unbinder), self._fillers.dim)
        return fillers

    def decode(self, a: ArrayLike, *, threshold: float = 0.25) -> Any:
        """Return ``{role: filler}``, or a list of them for a batch.

        Each role gets its most active filler, or the nearest by cosine if the fillers' codes are
        linearly dependent. A role is left out if that filler's activation is below `threshold`. If
        the roles' codes are linearly dependent, the activations come from matching pursuit.

        Examples
        --------
        >>> space = am.tpr.Space([f"word{i}" for i in range(1000)], range(9), filler_dim=64)
        >>> space.decode(space.encode([("word7", 0), ("word42", 5)]))
        {0: 'word7', 5: 'word42'}
        """
        threshold = check_float(threshold, "threshold", minimum=0)
        rows, batch = as_vectors(self._neural(a), "a", self.dim)
        fillers, roles, width = self.fillers, self.roles, self._fillers.dim
        decoded = []
        for block in blocks(len(rows), max(self.dim, len(roles) * width)):
            matrices = rows[block].reshape(-1, self._roles.dim, width)
            if self._roles.duals is None:
                best = np.array(
                    [pursue(self._fillers, self._roles, m, threshold) for m in matrices]
                )
            else:
                unbound = self._roles.duals @ matrices
                best = self._fillers.strongest(unbound.reshape(-1, width), threshold)
            decoded += [
                {role: fillers[f] for role, f in zip(roles, chosen, strict=True) if f >= 0}
                for chosen in best.reshape(-1, len(roles)).tolist()
            ]
        return nested(decoded, batch)

    def _neural(self, a: Any) -> Any:
        first = a[0] if isinstance(a, (list, tuple)) and a else a
        return self.to_neural(a) if isinstance(first, ConceptualArray) else a

    def _encode_into(self, vector: Array, structure: Structure) -> None:
        fillers, roles, activations = self._bindings.read(structure)
        for block in blocks(len(fillers) or 1, max(vector.shape)):
            role_codes = self._roles.rows.take(roles[block], axis=0).T
            if activations:
                role_codes *= activations[block]
            filler_codes = self._fillers.rows.take(fillers[block], axis=0)
            if block.start:
                vector += role_codes @ filler_codes
            else:
                np.matmul(role_codes, filler_codes, out=vector)

    def _state(self) -> State:
        return {
            "fillers": codebook_owning(self.fillers, self._fillers.rows),
            "roles": codebook_owning(self.roles, self._roles.rows),
        }

    @classmethod
    def _from_state(cls, state: State) -> Space:
        # A sparse book in a small file could stand for gigabytes of codes.
        if not all(type(part) is Codebook for part in state.values()):
            raise ValueError("its fillers and roles must be codebooks")
        return cls(state["fillers"], state["roles"])


def _codes(given: object, symbols: Symbols, dim: int | None, similarity: Any, seed: int) -> Codes:
    kind = symbols.kind
    if not isinstance(given, Codebook):
        return Codes.random(len(symbols), dim, similarity, kind, generator(seed, kind == "role"))
    if similarity is not None or dim not in (None, given.dim):
        raise ValueError(f"{kind}s is a Codebook, which fixes {kind}_dim and {kind}_similarity")
    return Codes(given.vectors, f"{kind}s")


def _change_basis(x: ArrayLike, name: str, fillers: Array, roles: Array) -> Array:
    """Return ``roles @ X @ fillers`` for each X."""
    before, after = fillers.shape
    rows, batch = as_vectors(x, name, roles.shape[1] * before)
    result = np.empty((len(rows), len(roles), after))
    for block in blocks(len(rows), max(rows.shape[1], len(roles) * after)):
        matrices = rows[block].reshape(-1, before) @ fillers
        np.matmul(roles, matrices.reshape(-1, roles.shape[1], after), out=result[block])
    return result.reshape(*batch, len(roles) * after)
