import matplotlib.pyplot as plt
import numpy as np
import pytest

import assocmem as am
import assocmem.plot
from support import run_example


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_areas_show_masses_and_widths_show_weights():
    graph = am.MassGraph()
    graph.add_edges(["$\\oops$", 1, 2], [1, 2, 3], [50, 3, 20])
    ax = assocmem.plot.graph(graph)
    ax.figure.canvas.draw()
    lines, dots = ax.collections
    masses, weights = graph.nodes()[1], graph.edges()[2]
    assert dots.get_sizes() / dots.get_sizes().max() == pytest.approx(masses / masses.max())
    np.testing.assert_array_equal(np.argsort(lines.get_linewidths()), np.argsort(weights))
    assert {text.get_text() for text in ax.texts} == {"$\\oops$", "1", "2", "3"}


def test_a_large_graph_shows_its_heaviest_nodes_where_it_is_told():
    graph = am.MassGraph()
    graph.add_edges([0, 0, 0, 1], [1, 2, 3, 4])
    graph.fade(100)
    ax = assocmem.plot.graph(graph, max_nodes=2, labels=False, positions={0: (1, 2), 1: (3, 4)})
    assert ax.collections[0].get_segments()[0].tolist() == [[1, 2], [3, 4]]
    assert [text.get_text() for text in ax.texts] == ["the heaviest 2 of 5 nodes"]
    with pytest.raises(ValueError, match="node 1"):
        assocmem.plot.graph(graph, positions={0: (1, 2)})


def test_a_crowd_is_thinned_and_laid_out_by_weight(rng):
    us, vs = np.triu_indices(60, 1)
    graph = am.MassGraph()
    graph.strengthen(us, vs, np.where(us // 20 == vs // 20, 20, 1) * rng.uniform(1, 2, len(us)))
    graph.pin(0, 59)
    lines, dots = assocmem.plot.graph(graph).collections
    assert 60 < len(lines.get_segments()) <= 121
    assert len({tuple(color) for color in lines.get_colors()}) == 2
    points = np.asarray(dots.get_offsets())
    distances = np.linalg.norm(points[us] - points[vs], axis=1)
    assert distances[us // 20 == vs // 20].mean() < distances[us // 20 != vs // 20].mean() / 2
    everything = assocmem.plot.graph(graph, edges_per_node=None)
    assert len(everything.collections[0].get_segments()) == len(us)


def test_an_empty_graph_is_an_empty_picture():
    ax = assocmem.plot.graph(am.MassGraph())
    ax.figure.canvas.draw()
    assert len(ax.collections[1].get_offsets()) == 0


def test_phases_example(tmp_path):
    assert "phase 100:" in run_example("graph_phases.py", cwd=tmp_path)
    assert (tmp_path / "graph_phases.png").exists()


def test_word_example(tmp_path):
    text = "\ufeffCafe\u0301 cre\u0300me.\r\nCAFÉ crème, café crème; rain coat boots"
    (tmp_path / "text").write_bytes(text.encode())
    printed = run_example("word_associations.py", "text", "Café", "--max-edges=9", cwd=tmp_path)
    assert "9 kept" in printed
    assert "Café: crème" in printed
