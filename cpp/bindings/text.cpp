#include "bindings/support.hpp"
#include "text/recall.hpp"

namespace assocmem::bindings {
namespace {

// TextMemory holds a lock around every call.
struct TextIndex {
    text::Index index;
    text::Workspace room;
};

// Views of the strs in a tuple, which cannot change while the GIL is dropped.
std::vector<std::string_view> utf8_views(const py::tuple& strings) {
    std::vector<std::string_view> views;
    views.reserve(strings.size());
    for (const py::handle string : strings) {
        py::ssize_t size = 0;
        const char* data = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
        if (data == nullptr) throw py::error_already_set();
        views.emplace_back(data, static_cast<std::size_t>(size));
    }
    return views;
}

void require_count(std::size_t count, std::initializer_list<py::ssize_t> sizes) {
    for (const py::ssize_t size : sizes) {
        if (std::cmp_not_equal(size, count)) throw py::value_error("the columns differ in length");
    }
}

void register_words(py::module_& module) {
    py::class_<text::Words>(module, "TextWords")
        .def(py::init([](const py::tuple& texts) {
                 const auto views = utf8_views(texts);
                 return without_gil([&] { return text::Words(views); });
             }),
             py::arg("texts"))
        .def("distinct",
             [](const text::Words& words) {
                 py::list distinct(words.num_words());
                 for (std::size_t index = 0; index < words.num_words(); ++index) {
                     distinct[index] = words.word(index);
                 }
                 return distinct;
             })
        .def(
            "set_stems",
            [](text::Words& words, const py::tuple& stems, const py::bytes& is_stop) {
                const std::string_view flags = is_stop;
                words.set_stems(
                    utf8_views(stems),
                    {reinterpret_cast<const std::uint8_t*>(flags.data()), flags.size()});
            },
            py::arg("stems"), py::arg("is_stop"));
}

// bench/figures sets these to zero, to measure what each part of the method is worth.
void register_weights(py::module_& module) {
    using text::Weights;
    static constexpr std::pair<const char*, float Weights::*> fields[] = {
        {"coverage", &Weights::coverage},
        {"bm25", &Weights::bm25},
        {"pair", &Weights::pair},
        {"cosine", &Weights::cosine},
        {"heading", &Weights::heading},
        {"opening", &Weights::opening},
        {"unknown", &Weights::unknown},
        {"window", &Weights::window},
        {"reply", &Weights::reply},
        {"window_cosine", &Weights::window_cosine},
        {"hop", &Weights::hop},
        {"hop_in_episode", &Weights::hop_in_episode},
        {"lacking", &Weights::lacking},
        {"repeated", &Weights::repeated},
        {"hop_cosine", &Weights::hop_cosine},
        {"link", &Weights::link},
        {"link_pair", &Weights::link_pair},
        {"link_heading", &Weights::link_heading},
        {"link_opening", &Weights::link_opening},
        {"no_link", &Weights::no_link},
        {"no_link_cosine", &Weights::no_link_cosine},
        {"context", &Weights::context},
        {"context_words", &Weights::context_words},
        {"context_opening", &Weights::context_opening},
        {"context_cosine", &Weights::context_cosine},
    };
    py::class_<Weights> weights(module, "TextWeights");
    weights.def(py::init());
    for (const auto& [name, field] : fields) weights.def_readwrite(name, field);
}

void add_texts(TextIndex& self, const text::Words& words, const Array<std::int64_t>& rows,
               const Array<std::int64_t>& positions, const Array<std::int64_t>& episodes,
               const Array<double>& times) {
    require_count(words.num_texts(),
                  {rows.size(), positions.size(), episodes.size(), times.size()});
    const text::Rows batch{view(rows), view(positions), view(episodes), view(times)};
    without_gil([&] { self.index.add(words, batch); });
}

py::list recall_texts(TextIndex& self, const text::Words& words, std::size_t k,
                      const Array<float>& vector, const Array<float>& steering,
                      const std::vector<std::vector<std::int64_t>>& filter, double half_life,
                      const text::Weights& weights) {
    if (steering.size() != 0) require_count(view(vector).size(), {steering.size()});
    const text::Query query{words, k, view(vector), view(steering), filter, half_life};
    py::list hits;
    for (const text::Hit& hit :
         without_gil([&] { return text::recall(self.index, query, weights, self.room); })) {
        hits.append(py::make_tuple(hit.row, hit.score, static_cast<int>(hit.route), hit.via));
    }
    return hits;
}

}  // namespace

void register_text(py::module_& module) {
    using Rows = Array<std::int64_t>;
    register_words(module);
    register_weights(module);
    py::class_<TextIndex>(module, "TextIndex")
        .def(py::init())
        .def("add", add_texts, py::arg("words"), py::arg("rows"), py::arg("positions"),
             py::arg("episodes"), py::arg("times"))
        .def(
            "add_vectors",
            [](TextIndex& self, const Rows& rows, const Array<std::int8_t>& codes) {
                require_count(view(rows).size(), {codes.shape(0)});
                const auto matrix = InputMatrix::contiguous(codes.data(), Scalar::int8,
                                                            codes.shape(0), codes.shape(1));
                without_gil([&] { self.index.add_vectors(view(rows), matrix); });
            },
            py::arg("rows"), py::arg("codes"))
        .def(
            "add_tags",
            [](TextIndex& self, const Rows& rows, const Rows& tags) {
                require_count(view(rows).size(), {tags.size()});
                without_gil([&] { self.index.add_tags(view(rows), view(tags)); });
            },
            py::arg("rows"), py::arg("tags"))
        .def(
            "remove",
            [](TextIndex& self, const Rows& rows) {
                without_gil([&] { self.index.remove(view(rows)); });
            },
            py::arg("rows"))
        .def("newest",
             [](TextIndex& self) -> std::optional<std::pair<std::int64_t, double>> {
                 const text::Text* text = self.index.newest();
                 if (text == nullptr) return {};
                 return std::pair(text->row, text->time);
             })
        .def("recall", recall_texts, py::arg("words"), py::arg("k"), py::arg("vector"),
             py::arg("steering"), py::arg("filter"), py::arg("half_life"), py::arg("weights"));
}

}  // namespace assocmem::bindings
