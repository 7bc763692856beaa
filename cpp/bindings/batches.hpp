// Views of Python's keys and values for the core. Each keeps what it views alive.
#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "bindings/support.hpp"
#include "hashing/hash.hpp"

namespace assocmem::bindings {

using Shape = std::vector<py::ssize_t>;

// As Python writes a tuple.
std::string describe(const Shape& shape);

// Nothing for byte-swapped and extended types. Throws unless the type is one of real numbers, or
// `assocmem._inputs.arrays.BFLOAT16`.
std::optional<Scalar> scalar_of(const py::dtype& dtype);

// Whether `object` is a plain array of NumPy's own booleans, integers or floats.
bool holds_reals(py::handle object);

struct MatrixBatch {
    InputMatrix matrix;
    py::object owner = {};
    Buffer<std::uint64_t> words = {};  // instead of an owner, for numbers made in a binding
};

// Views an array of real numbers as rows: along its last axis if it `holds_vectors`, else of one
// number each. Only byte-swapped and extended types, and some ranks above two, are copied.
MatrixBatch read_matrix(py::array array, bool holds_vectors);

// Takes over rows of `columns` numbers of a 64-bit type.
MatrixBatch own_words(Buffer<std::uint64_t> words, Scalar scalar, std::size_t columns);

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

// How to read a bare tuple or flat floats, which could be one exact key or many.
enum class Doubt {
    refuse,
    one,       // as there is one value
    many,      // as there are many values
    only_one,  // as for `in`, which refuses any batch
};

// Whether these need no preparing in Python. `read_keys` and `read_values` take them as they are.
bool is_plain_keys(const Hash& hash, py::handle keys);
bool is_plain_numbers(py::handle numbers);

// Reads what `assocmem.hashing._base.read_keys` returns.
KeyBatch read_keys(const Hash& hash, const py::object& keys, Doubt doubt = Doubt::refuse);

// Reads a row of `width` numbers for each key, or one number if `width` is 0. A lone value stands
// for all keys. `values` are plain numbers, or an array from `as_numbers`.
MatrixBatch read_values(const KeyBatch& batch, const py::object& values, std::size_t width,
                        const char* name);

struct PairBatch {
    KeyBatch keys;
    MatrixBatch values;
};

// Reads both, and lets the values settle whether the keys are one or many.
PairBatch read_pairs(const Hash& hash, const py::object& keys, const py::object& values,
                     std::size_t width);

}  // namespace assocmem::bindings
