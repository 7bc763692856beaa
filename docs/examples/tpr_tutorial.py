"""From symbols to vectors, to blends of trees, and back to one tree.

The steps are those of part 2 of Cho, Goldrick and Smolensky's tutorial on Gradient Symbolic
Computation. Writes tpr_codes.png, tpr_sums.png and tpr_settling.png into the current folder.
"""

import matplotlib.pyplot as plt
import numpy as np

from assocmem import plot, tpr

grammar = tpr.Grammar("S -> A B | X Y", size=2)
network = tpr.Network(grammar, seed=1)
space = network.space
F, R = space.filler_codes, space.role_codes

print("1. Each filler and each role has a code, spread over all the units of its kind.")
print("fillers:", *space.fillers)
print("roles:", *space.roles)
print(R.round(2))
print("the codes are orthonormal:", np.allclose(R.T @ R, np.eye(4)))

print("\n2. A binding is the outer product of two codes, read column by column.")
product = np.outer(F[:, space.fillers.index("A")], R[:, space.roles.index("(0,1)")])
print("that is A/(0,1):", np.allclose(product.ravel(order="F"), space.encode(["A/(0,1)"])))

print("\n3. The bindings are a basis. In its coordinates, the conceptual ones, each is one entry.")
basis = space.encode_many([binding] for binding in space.bindings)
print("the basis becomes the identity:", np.allclose(space.to_conceptual(basis), np.eye(32)))
filler, role = np.random.RandomState(0).randint([len(space.fillers), len(space.roles)])
number = filler + len(space.fillers) * role
print(f"filler {filler} in role {role} is binding {number}:", space.bindings[number])

figure, axes = plt.subplots(2, 3, figsize=(11, 6), layout="constrained")
plot.tpr_codes(space, "fillers", ax=axes[0, 0])
plot.tpr_codes(space, "roles", ax=axes[0, 1])
plot.tpr_binding(space, space.bindings[number], ax=axes[0, 2])
axes[1, 0].imshow(basis.T, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
axes[1, 0].set(title="Every binding", xlabel="binding", ylabel="unit")
plot.tpr_state(space, basis[number], "neural", ax=axes[1, 1])
plot.tpr_state(space, basis[number], "conceptual", ax=axes[1, 2])
figure.savefig("tpr_codes.png", dpi=80)

print("\n4. A tree is the sum of its bindings, and nothing is lost in the sum.")
T1, T2 = (list(tree.bindings) for tree in grammar.trees())
parts = space.encode_many([binding] for binding in T1)
print("T1:", *T1)
print("the parts add up to T1:", np.allclose(parts.sum(axis=0), space.encode(T1)))
print("decoded:", space.decode(parts.sum(axis=0)))

print("\n5. A sum of whole trees does lose something: which parts go together.")
T3 = ["A/(0,1)", "Y/(1,2)", "S[1]/(0,1,2)", "S/(0,2)"]
T4 = ["X/(0,1)", "B/(1,2)", "S[2]/(0,1,2)", "S/(0,2)"]
print("harmony of T1 to T4:", *(grammar.harmony(tree) for tree in (T1, T2, T3, T4)))
a1, a2, a3, a4 = space.encode_many([T1, T2, T3, T4])
blend = (a1 + a2) / 2
print("(T1 + T2)/2 equals (T3 + T4)/2:", np.allclose(blend, (a3 + a4) / 2))

rows = dict(zip(T1, parts, strict=True))
rows |= {"T1, their sum": a1, "T2": a2, "(T1 + T2)/2": blend}
rows |= {"(T3 + T4)/2": (a3 + a4) / 2, "T3": a3, "T4": a4}
neural = np.array(list(rows.values()))
figure, (upper, lower) = plt.subplots(2, figsize=(9, 6), layout="constrained")
for ax, values in [(upper, neural), (lower, space.to_conceptual(neural))]:
    ax.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    ax.set_yticks(range(len(rows)), rows)
upper.set(title="Neural coordinates", xlabel="unit")
lower.set_title("Conceptual coordinates")
lower.set_xticks(range(space.dim), space.bindings, rotation=90)
figure.savefig("tpr_sums.png", dpi=80)

print("\n6. The grammar's links know which parts go together: the blend becomes T1 or T2.")
start = dict(zip(space.bindings, space.to_conceptual(blend).round(9), strict=True))
outcome = network.settle(start, trials=200, trace=True)
print(outcome)

figure, (before, during) = plt.subplots(
    1, 2, figsize=(11, 3.6), width_ratios=[1, 2], layout="constrained"
)
plot.tpr_state(space, blend, ax=before).set_title("The blend")
plot.tpr_run(outcome, ax=during)
figure.savefig("tpr_settling.png", dpi=80)
