// `_core.MassGraph` is a graph::MassGraph, held by a unique_ptr.
#include "bindings/labels.hpp"
#include "graph/mass_graph.hpp"

namespace assocmem::bindings {
namespace {

using graph::Contents;
using graph::EdgeLabels;
using graph::History;
using graph::MassGraph;
using graph::Options;

py::object to_pair(EdgeLabels&& edges, bool as_objects) {
    return py::make_tuple(to_array(std::move(edges.us), as_objects),
                          to_array(std::move(edges.vs), as_objects));
}

// Two empty arrays cost more than a phase, so calls that forget nothing share theirs.
std::array<py::handle, 2> nothing_forgotten;

template <class Change>
py::object forgotten_by(const MassGraph& self, const Change& change) {
    EdgeLabels forgotten;
    without_gil([&] { change(&forgotten); });
    if (forgotten.us.size() > 0) return to_pair(std::move(forgotten), self.has_had_text());
    return py::reinterpret_borrow<py::object>(nothing_forgotten[self.has_had_text()]);
}

template <class T>
std::vector<T> vector_at(const py::dict& arrays, const char* name) {
    const auto array = arrays[name].cast<Array<T>>();
    return {array.data(), array.data() + array.size()};
}

Contents read_contents(const py::dict& arrays) {
    return {read_labels(arrays["nodes"].cast<py::list>(), "nodes"),
            vector_at<double>(arrays, "masses"),
            vector_at<std::int64_t>(arrays, "us"),
            vector_at<std::int64_t>(arrays, "vs"),
            vector_at<double>(arrays, "weights"),
            vector_at<std::int64_t>(arrays, "pinned")};
}

py::dict to_dict(Contents&& contents, bool as_objects) {
    py::dict arrays;
    arrays["nodes"] = to_array(std::move(contents.nodes), as_objects);
    arrays["masses"] = to_array(std::move(contents.masses));
    arrays["us"] = to_array(std::move(contents.us));
    arrays["vs"] = to_array(std::move(contents.vs));
    arrays["weights"] = to_array(std::move(contents.weights));
    arrays["pinned"] = to_array(std::move(contents.pinned));
    return arrays;
}

constexpr std::array history_arrays{
    std::pair{"offsets", &History::offsets}, std::pair{"bases", &History::bases},
    std::pair{"lifts", &History::lifts}, std::pair{"pin_weights", &History::pin_weights},
    std::pair{"totals", &History::totals}};

py::dict snapshot(const MassGraph& self) {
    History history;
    py::dict state = to_dict(without_gil([&] { return self.contents(&history); }), false);
    for (const auto& [name, member] : history_arrays)
        state[name] = to_array(std::move(history.*member));
    state["kept"] = to_array(std::move(history.kept));
    state["phase"] = history.phase;
    state["has_had_text"] = history.has_had_text;
    return state;
}

std::unique_ptr<MassGraph> restore(const Options& options, const py::dict& state) {
    const Contents contents = read_contents(state);
    History history;
    for (const auto& [name, member] : history_arrays)
        history.*member = vector_at<double>(state, name);
    history.kept = vector_at<std::uint8_t>(state, "kept");
    history.phase = state["phase"].cast<std::uint64_t>();
    history.has_had_text = state["has_had_text"].cast<bool>();
    return without_gil([&] { return std::make_unique<MassGraph>(options, contents, history); });
}

template <auto method>
auto on_node(MassGraph& self, py::handle node) {
    const NodeArgument read(node, "node");
    return without_gil([&] { return (self.*method)(read.label); });
}

template <auto method>
auto on_edge(MassGraph& self, py::handle u, py::handle v) {
    const NodeArgument first(u, "u"), second(v, "v");
    return without_gil([&] { return (self.*method)(first.label, second.label); });
}

void define_construction(py::module_& module, py::class_<MassGraph>& type) {
    py::class_<Options>(module, "GraphOptions")
        .def(py::init([](double mu, double sigma, double initial_mass, int repeats,
                         std::optional<double> threshold, std::optional<std::uint64_t> max_edges,
                         bool ageing) {
            return Options{mu,        sigma,     initial_mass, static_cast<graph::Repeats>(repeats),
                           threshold, max_edges, ageing};
        }));
    type.def(py::init<const Options&>());
    type.def_static("from_contents", [](const Options& options, const py::dict& arrays,
                                        bool run_phase) {
        const Contents contents = read_contents(arrays);
        const auto start = run_phase ? MassGraph::Start::first_phase : MassGraph::Start::as_given;
        return without_gil([&] { return std::make_unique<MassGraph>(options, contents, start); });
    });
    type.def_static("restore", &restore);
    type.def("snapshot", &snapshot);
}

void define_changes(py::class_<MassGraph>& type) {
    type.def("add_node", [](MassGraph& self, py::handle node, py::handle mass) {
        const NodeArgument read(node, "node");
        const auto given = mass.is_none() ? std::nullopt : std::optional(read_real(mass, "mass"));
        without_gil([&] { self.add_node(read.label, given); });
    });
    type.def("add_edge", [](MassGraph& self, py::handle u, py::handle v, py::handle weight) {
        const NodeArgument first(u, "u"), second(v, "v");
        const double input = read_real(weight, "weight");
        return forgotten_by(
            self, [&](auto* out) { self.add_edge(first.label, second.label, input, out); });
    });
    type.def("add_integer_edges", [](MassGraph& self, const Array<std::int64_t>& us,
                                     const Array<std::int64_t>& vs, const Array<double>& weights) {
        return forgotten_by(
            self, [&](auto* out) { self.add_edges(view(us), view(vs), view(weights), out); });
    });
    type.def("add_edges", [](MassGraph& self, const py::list& us, const py::list& vs,
                             const Array<double>& weights) {
        const graph::Labels firsts = read_labels(us, "us"), seconds = read_labels(vs, "vs");
        return forgotten_by(
            self, [&](auto* out) { self.add_edges(firsts, seconds, view(weights), out); });
    });
    type.def("fade", [](MassGraph& self, py::handle amount) {
        const double input = read_real(amount, "amount");
        return forgotten_by(self, [&](auto* out) { self.fade(input, out); });
    });
    type.def("pin", &on_edge<&MassGraph::pin>);
    type.def("unpin", &on_edge<&MassGraph::unpin>);
    type.def("remove_edge", &on_edge<&MassGraph::remove_edge>);
    type.def("remove_node", &on_node<&MassGraph::remove_node>);
}

void define_queries(py::class_<MassGraph>& type) {
    type.def("num_nodes", &MassGraph::num_nodes, py::call_guard<WithoutGil>());
    type.def("num_edges", &MassGraph::num_edges, py::call_guard<WithoutGil>());
    type.def("phase", &MassGraph::phase, py::call_guard<WithoutGil>());
    type.def("has_node", &on_node<&MassGraph::has_node>);
    type.def("has_edge", &on_edge<&MassGraph::has_edge>);
    type.def("mass", &on_node<&MassGraph::mass>);
    type.def("weight", &on_edge<&MassGraph::weight>);
    type.def("neighbors", [](MassGraph& self, py::handle node) {
        const graph::Valued found = on_node<&MassGraph::neighbors>(self, node);
        py::dict weights;
        for (std::size_t index = 0; index < found.values.size(); ++index) {
            weights[to_python(found.nodes[index])] = found.values[index];
        }
        return weights;
    });
    type.def("nodes", [](const MassGraph& self) {
        graph::Valued found = without_gil([&] { return self.nodes(); });
        return py::make_tuple(to_array(std::move(found.nodes), self.has_had_text()),
                              to_array(std::move(found.values)));
    });
    type.def("contents", [](const MassGraph& self) {
        Contents contents = without_gil([&] { return self.contents(); });
        return to_dict(std::move(contents), self.has_had_text());
    });
    type.def("weakest", [](const MassGraph& self, std::size_t count) {
        EdgeLabels edges = without_gil([&] { return self.weakest(count); });
        return to_pair(std::move(edges), self.has_had_text());
    });
}

void define_recall(py::class_<MassGraph>& type) {
    type.def("recall", [](const MassGraph& self, const py::list& nodes,
                          std::vector<double> strengths, std::size_t count, double restart,
                          double mass_prior, double tolerance) {
        const graph::Cues cues{read_labels(nodes, "cues"), std::move(strengths)};
        const graph::Valued found =
            without_gil([&] { return self.recall(cues, count, {restart, mass_prior, tolerance}); });
        py::list pairs;
        for (std::size_t index = 0; index < found.values.size(); ++index) {
            pairs.append(py::make_tuple(to_python(found.nodes[index]), found.values[index]));
        }
        return pairs;
    });
    type.def("activation",
             [](const MassGraph& self, const py::list& nodes, std::vector<double> strengths,
                py::handle node, double restart, double mass_prior, double tolerance) {
                 const graph::Cues cues{read_labels(nodes, "cues"), std::move(strengths)};
                 const NodeArgument target(node, "node");
                 return without_gil([&] {
                     return self.activation(cues, target.label, {restart, mass_prior, tolerance});
                 });
             });
}

void translate_not_found(std::exception_ptr thrown) {
    try {
        std::rethrow_exception(std::move(thrown));
    } catch (const graph::NotFound& error) {
        PyErr_SetString(PyExc_KeyError, error.what());
    }
}

}  // namespace

void register_graph(py::module_& module) {
    py::register_local_exception_translator(translate_not_found);
    for (const bool as_objects : {false, true}) {
        py::object pair = to_pair({}, as_objects);
        for (const py::handle array : pair) array.attr("setflags")(false);
        nothing_forgotten[as_objects] = pair.release();
    }
    py::class_<MassGraph> type(module, "MassGraph");
    define_construction(module, type);
    define_changes(type);
    define_queries(type);
    define_recall(type);
}

}  // namespace assocmem::bindings
