import runpy
import unicodedata

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

from assocmem import plot, tpr
from support import EXAMPLES, run_example

NOT_TEX = r"$\no{$"
TREEBANK = """\
# text = Zoé can't go
1\tZoé\tZoé\tPROPN\t_\t_\t4\tnsubj\t_\t_
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\t_\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\t_\t_\t4\tadvmod\t_\t_
4\tgo\tgo\tVERB\t_\t_\t0\troot\t_\t_
4.1\tgo\tgo\tVERB\t_\t_\t_\t_\t4:conj\t_

1\t#\t#\tSYM\t_\t_\t_\t_\t_\t_
2\t1 / 2\t1 / 2\tNUM\t_\t_\t0\troot\t_\t_"""


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(ax):
    ax.figure.canvas.draw()
    return ax.images[0].get_array()


def test_heatmaps_show_the_numbers_and_names():
    space = tpr.Space([NOT_TEX, "B", "C"], ["x", NOT_TEX])
    binding = (NOT_TEX, NOT_TEX)
    product = np.outer(space.filler_codes[:, 0], space.role_codes[:, 1])
    assert_allclose(drawn(plot.tpr_codes(space, "roles")), space.role_codes)
    assert_allclose(drawn(plot.tpr_binding(space, binding))[2:, 2:], product)
    assert_allclose(drawn(plot.tpr_state(space, space.encode([binding]), "neural")), product)
    ax = plot.tpr_state(space, space.encode([binding]))
    assert_allclose(drawn(ax), [[0, 1], [0, 0], [0, 0]], atol=1e-12)
    assert [label.get_text() for label in ax.get_yticklabels()] == [NOT_TEX, "B", "C"]
    assert len(plot.tpr_codes(tpr.Space(range(500), ["x"], filler_dim=8)).get_xticks()) <= 40


def test_a_run_over_time():
    network = tpr.Network(tpr.Grammar(f"S -> '{NOT_TEX}' _b", size=2), max_commitment=1)
    outcome = network.settle(trials=2, trace=True)
    ax = plot.tpr_run(outcome, 1, bindings=[f"{NOT_TEX}/(0,1)", "_b/(1,2)"])
    ax.figure.canvas.draw()
    assert_allclose(ax.lines[0].get_ydata(), outcome.trace[:, 1, 0])
    assert [text.get_text() for text in ax.get_legend().texts] == [f"{NOT_TEX}/(0,1)", "_b/(1,2)"]
    with pytest.raises(ValueError, match="trace=True"):
        plot.tpr_run(network.settle(trials=1))


def test_costs_beside_surprisal():
    network = tpr.Network(tpr.Grammar(f"S -> '{NOT_TEX}' b | c d", size=2))
    outcome = network.parse([NOT_TEX, "d"], trials=2)
    ax = plot.tpr_reading(outcome)
    ax.figure.canvas.draw()
    assert_allclose([bar.get_height() for bar in ax.patches], [*outcome.costs, 1, 0])
    assert [text.get_text() for text in ax.texts] == ["", "", "", "∞"]
    assert [label.get_text() for label in ax.get_xticklabels()] == [NOT_TEX, "d"]
    state = outcome.states[0]
    assert_allclose(drawn(plot.tpr_state(network.space, state)).T.ravel(), state, atol=1e-12)
    with pytest.raises(ValueError, match="no words"):
        plot.tpr_reading(network.settle(trials=1))


def test_the_tutorial(tmp_path):
    printed = run_example("tpr_tutorial.py", cwd=tmp_path)
    assert (printed.count("True"), printed.count("False")) == (5, 0)
    assert ", 0 ungrammatical" in printed
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_the_policies(tmp_path):
    printed = run_example("tpr_policies.py", "--trials", 10, cwd=tmp_path)
    assert "(9, 16) <Outcome of 10 trials: 10 'A B'" in printed
    assert (tmp_path / "tpr_policies.png").exists()


def test_the_sentences(tmp_path):
    text = unicodedata.normalize("NFD", TREEBANK).replace("\n", "\r\n")
    (tmp_path / "small.conllu").write_bytes(text.encode("utf-8-sig"))
    assert "2 of 2 sentences" in run_example("tpr_sentences.py", "small.conllu", cwd=tmp_path)


def test_reading_a_treebank():
    split = runpy.run_path(EXAMPLES / "treebank.py")["split_sentences"]
    first, second = split(unicodedata.normalize("NFD", TREEBANK))
    assert [token.form for token in first] == ["Zoé", "ca", "n't", "go"]
    assert first[1]._asdict() == {"form": "ca", "lemma": "can", "head": 4, "relation": "aux"}
    assert second == [("#", "#", None, "_"), ("1 / 2", "1 / 2", 0, "root")]
    for old, new, cause in [
        ("\t", " ", "line 2 needs 10"),
        ("\n\n", "\n", "line 8 should be word 5"),
        ("4\taux", "9\taux", "line 4 needs a head"),
    ]:
        with pytest.raises(ValueError, match=cause):
            split(TREEBANK.replace(old, new))


def test_the_garden_path(tmp_path):
    assert run_example("tpr_garden_path.py", cwd=tmp_path).count("500 of 500 right") == 2
    assert (tmp_path / "tpr_reading.png").exists()
