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
using graph::Rule;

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

std::optional<double> optional_real(py::handle value, const char* name) {
    return value.is_none() ? std::nullopt : std::optional(read_real(value, name));
}

// Takes a list, or an int64 array.
Labels labels_of(py::handle nodes, const char* name) {
    if (PyList_Check(nodes.ptr())) return read_labels(nodes.cast<py::list>(), name);
    const auto numbers = nodes.cast<Array<std::int64_t>>();
    Labels labels;
    labels.numbers().assign(numbers.data(), numbers.data() + numbers.size());
    return labels;
}

Contents read_contents(const py::dict& arrays) {
    return {labels_of(arrays["nodes"], "nodes"),   vector_at<double>(arrays, "masses"),
            vector_at<std::int64_t>(arrays, "us"), vector_at<std::int64_t>(arrays, "vs"),
            vector_at<double>(arrays, "weights"),  vector_at<std::int64_t>(arrays, "pinned")};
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
    std::pair{"offsets", &History::offsets},  std::pair{"bases", &History::bases},
    std::pair{"lifts", &History::inflations}, std::pair{"pin_weights", &History::pin_weights},
    std::pair{"totals", &History::totals},    std::pair{"lifespans", &History::lifespans},
    std::pair{"clock", &History::clock}};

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

template <Rule rule>
py::object run_one(MassGraph& self, py::handle u, py::handle v, py::handle value, py::handle time) {
    const NodeArgument first(u, "u"), second(v, "v");
    const auto input = optional_real(value, rule == Rule::phase ? "weight" : "amounts");
    const auto when = optional_real(time, "times");
    return forgotten_by(
        self, [&](auto* out) { self.run(rule, first.label, second.label, input, when, out); });
}

template <Rule rule>
py::object run_many(MassGraph& self, py::handle us, py::handle vs, const Array<double>& values,
                    const Array<double>& times) {
    const auto run = [&]<class Names>(const Names& firsts, const Names& seconds) {
        const graph::Events<Names> events{rule, firsts, seconds, view(values), view(times)};
        return forgotten_by(self, [&](auto* out) { self.run(events, out); });
    };
    if (PyList_Check(us.ptr()) || PyList_Check(vs.ptr())) {
        const Labels firsts = labels_of(us, "us");
        return run(firsts, labels_of(vs, "vs"));
    }
    return run(view(us.cast<Array<std::int64_t>>()), view(vs.cast<Array<std::int64_t>>()));
}

void define_construction(py::module_& module, py::class_<MassGraph>& type) {
    py::class_<Options>(module, "GraphOptions")
        .def(py::init([](double mu, double sigma, double initial_mass, int repeats,
                         std::optional<double> threshold, std::optional<std::uint64_t> max_edges,
                         bool ageing, std::optional<double> half_life) {
            return Options{mu,        sigma,     initial_mass, static_cast<graph::Repeats>(repeats),
                           threshold, max_edges, ageing,       half_life};
        }))
        .def("neutral_weight", &Options::neutral_weight);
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
        const std::optional<double> given = optional_real(mass, "mass");
        without_gil([&] { self.add_node(read.label, given); });
    });
    type.def("add_edge", &run_one<Rule::phase>);
    type.def("strengthen_edge", &run_one<Rule::strengthen>);
    type.def("add_edges", &run_many<Rule::phase>);
    type.def("strengthen_edges", &run_many<Rule::strengthen>);
    type.def("advance", [](MassGraph& self, double time) {
        return forgotten_by(self, [&](auto* out) { self.advance(time, out); });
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
    type.def("time", &MassGraph::time, py::call_guard<WithoutGil>());
    type.def("has_node", &on_node<&MassGraph::has_node>);
    type.def("has_edge", &on_edge<&MassGraph::has_edge>);
    type.def("mass", &on_node<&MassGraph::mass>);
    type.def("weight", &on_edge<&MassGraph::weight>);
    type.def("masses", [](const MassGraph& self, py::handle nodes, py::handle fallback) {
        const Labels labels = labels_of(nodes, "node");
        const std::optional<double> given = optional_real(fallback, "default");
        return to_array(without_gil([&] { return self.masses(labels, given); }));
    });
    type.def("weights",
             [](const MassGraph& self, py::handle us, py::handle vs, py::handle fallback) {
                 const Labels firsts = labels_of(us, "u"), seconds = labels_of(vs, "v");
                 const std::optional<double> given = optional_real(fallback, "default");
                 return to_array(without_gil([&] { return self.weights(firsts, seconds, given); }));
             });
    type.def("neighbors", [](MassGraph& self, py::handle node) {
        const graph::NodeValues found = on_node<&MassGraph::neighbors>(self, node);
        py::dict weights;
        for (std::size_t index = 0; index < found.values.size(); ++index) {
            weights[to_python(found.nodes[index])] = found.values[index];
        }
        return weights;
    });
    type.def("nodes", [](const MassGraph& self) {
        graph::NodeValues found = without_gil([&] { return self.nodes(); });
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

graph::Cues cues_of(py::handle cues) {
    const auto [nodes, strengths] = cues.cast<std::pair<py::object, py::object>>();
    graph::Cues read{labels_of(nodes, "cues"), {}};
    if (strengths.is_none()) {
        read.strengths.assign(read.nodes.size(), 1);
    } else {
        const auto values = strengths.cast<Array<double>>();
        read.strengths.assign(values.data(), values.data() + values.size());
    }
    return read;
}

py::list to_pairs(const graph::NodeValues& found) {
    py::list pairs;
    for (std::size_t index = 0; index < found.values.size(); ++index) {
        pairs.append(py::make_tuple(to_python(found.nodes[index]), found.values[index]));
    }
    return pairs;
}

void define_recall(py::class_<MassGraph>& type) {
    type.def("recall",
             [](const MassGraph& self, const py::list& queries, std::size_t count, py::handle among,
                double restart, double mass_prior, double tolerance, bool skips_missing) {
                 std::vector<graph::Cues> cues;
                 for (const py::handle query : queries) cues.push_back(cues_of(query));
                 const Labels allowed = among.is_none() ? Labels() : labels_of(among, "among");
                 const graph::RecallOptions options{restart, mass_prior, tolerance, skips_missing,
                                                    among.is_none() ? nullptr : &allowed};
                 py::list answers;
                 for (const auto& found :
                      without_gil([&] { return self.recall_many(cues, count, options); })) {
                     answers.append(to_pairs(found));
                 }
                 return answers;
             });
    type.def("activation",
             [](const MassGraph& self, py::handle query, py::handle node, double restart,
                double mass_prior, double tolerance, bool skips_missing) {
                 const graph::Cues cues = cues_of(query);
                 const NodeArgument target(node, "node");
                 return without_gil([&] {
                     return self.activation(cues, target.label,
                                            {restart, mass_prior, tolerance, skips_missing});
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
