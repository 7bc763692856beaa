// From Python's integers, strings and bytes to the digests that exact hashes take.
#pragma once

#include <optional>

#include "bindings/batches.hpp"

namespace assocmem::bindings {

// The digest of an `int` that fits int64 or of an ASCII `str`. It runs no Python code.
[[gnu::always_inline]] inline std::optional<std::uint64_t> plain_digest(PyObject* key) {
    if (PyLong_CheckExact(key)) {
        int overflow = 0;
        const long long number = PyLong_AsLongLongAndOverflow(key, &overflow);
        if (overflow == 0) return digest(static_cast<std::uint64_t>(number), number < 0);
    } else if (PyUnicode_CheckExact(key) && PyUnicode_IS_ASCII(key)) {
        const std::span text(static_cast<const std::byte*>(PyUnicode_DATA(key)),
                             static_cast<std::size_t>(PyUnicode_GET_LENGTH(key)));
        return digest(text, KeyKind::text);
    }
    return std::nullopt;
}

// Reads a lone key, a list of keys, or a flat and contiguous array of NumPy strings. Returns
// nothing for other arrays, and for lists that are a row or hold rows.
std::optional<KeyBatch> read_digests(const py::object& keys);

}  // namespace assocmem::bindings
