// Views of Python's keys and values for the core. Each keeps what it views alive.
#pragma once

#include <initializer_list>
#include <vector>

#include "bindings/support.hpp"
#include "hashing/hash.hpp"

namespace assocmem::bindings {

using Shape = std::vector<py::ssize_t>;

struct MatrixBatch {
    InputMatrix matrix;
    py::object owner = {};
    std::vector<double> floats = {};  // instead of an owner, for Python's own floats
};

// Views an array of real numbers as rows: along its last axis if it `holds_vectors`, else of one
// number each. Only byte-swapped and extended types, and some ranks above two, are copied.
MatrixBatch read_matrix(py::array array, bool holds_vectors);

struct KeyBatch {
    KeyBatch(MatrixBatch batch, Keys::Form form, Shape batch_shape)
        : source(std::move(batch)), keys{source.matrix, form}, shape(std::move(batch_shape)) {}

    MatrixBatch source;
    Keys keys;
    Shape shape;  // empty for a lone key

    // The shape of a result with `tail` for each key.
    Shape shape_with(std::size_t tail) const {
        Shape result = shape;
        result.push_back(static_cast<py::ssize_t>(tail));
        return result;
    }
};

// Reads what `Hash._read_keys` returns: an array-like, or for an exact hash an array, a lone key or
// a list of them.
KeyBatch read_keys(const Hash& hash, const py::object& keys);

// Reads one row of `width` numbers for each key, or one number if `width` is 0.
MatrixBatch read_values(const KeyBatch& batch, const py::object& values, std::size_t width,
                        const char* name);

}  // namespace assocmem::bindings
