import runpy

import matplotlib.pyplot as plt
import numpy as np
import pytest

from assocmem import plot
from support import EXAMPLES, run_example


@pytest.fixture
def ax():
    figure, ax = plt.subplots()
    yield ax
    plt.close(figure)


def test_the_plot_of_a_plane_gives_probabilities_and_keeps_labels_as_text(ax):
    turned, labels = [[0.6, 0.8], [-0.8, 0.6]], ["$\\no$", "_b"]
    plot.state_in_bases([3, 4], np.eye(2), turned, names=labels, outcomes=labels, ax=ax)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == labels
    shown = [text.get_text() for text in ax.texts if text.get_text()]
    assert shown == ["$\\no$\n36%", "_b\n64%", "$\\no$\n100%", "_b\n0%"]


def test_other_states_are_drawn_as_bars(ax):
    plot.state_in_bases([3, 4j, 0], np.eye(3), np.eye(3)[::-1], ax=ax)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([0.36, 0.64, 0, 0, 0.64, 0.36])
    with pytest.raises(ValueError, match="equally long"):
        plot.state_in_bases([1, 0], np.eye(2), np.eye(2), outcomes=["one"], ax=ax)


def test_red_apple(tmp_path):
    printed = run_example("red_apple.py", "--plot", "red.png", cwd=tmp_path)
    assert "market: apple 88%, wine 18%" in printed
    assert "cellar: apple 75%, wine 93%" in printed
    assert printed.count("the same answer 41.3%") == 2
    assert (tmp_path / "red.png").exists()


def test_lists_in_context(tmp_path):
    printed = run_example("lists_in_context.py", cwd=tmp_path)
    assert printed.count("outdoors: river cave blossom") == 3
    assert printed.count("in town: money ball mattress") == 3
    assert "60   0.250" in printed


def test_word_neighbours(tmp_path, rng):
    topics = [[f"{topic}{i}" for i in range(12)] + ["bank"] for topic in ("café", "money")]
    text = " ".join(word for topic in topics for word in rng.choice(topic, 3000))
    (tmp_path / "text").write_text(text, encoding="utf-8")
    options = ["--word", "Bank", "--contexts", "café0", "money0"]
    _, river, money, rest = run_example(
        "word_neighbours.py", "text", *options, cwd=tmp_path
    ).splitlines()
    assert "money" not in river
    assert "café" not in money
    assert rest.split(": ")[1].startswith("money")
    assert len(run_example("word_neighbours.py", "text", cwd=tmp_path).splitlines()) == 4


@pytest.mark.parametrize("kind", ["subspaces", "rotations"])
def test_contexts_separate_reused_cues_and_add_no_capacity(kind):
    script = runpy.run_path(str(EXAMPLES.parents[1] / "bench" / "figures" / "context_capacity.py"))

    def share(*case):
        return np.mean([script["share_recalled"](*case, seed) for seed in range(3)])

    assert share(64, True, "none") <= 0.25
    assert share(64, True, kind) >= 0.95
    assert share(256, False, kind) < share(256, False, "none") + 0.05
