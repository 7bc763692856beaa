// From one Python object to the exact key that it stands for.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "bindings/support.hpp"
#include "hashing/compound_keys.hpp"
#include "hashing/utf8.hpp"

namespace assocmem::bindings {

// Writes a str as UTF-8. Python's own encoder would allocate, or leave a copy in the string.
std::span<const std::byte> text_to_utf8(PyObject* text, std::byte* out);

template <class Visit>
[[gnu::noinline]] void visit_text(PyObject* text, Visit& visit) {
    const auto most = most_utf8_bytes * static_cast<std::size_t>(PyUnicode_GET_LENGTH(text));
    std::array<std::byte, 1024> small;
    Buffer<std::byte> large(most > small.size() ? most : 0);
    visit(text_to_utf8(text, large.empty() ? small.data() : large.data()), KeyKind::text);
}

// Visits an `int` that fits int64, a `str` or `bytes`, and returns false for any other object,
// their subclasses included. It runs no Python code.
template <class Visit>
[[gnu::always_inline]] inline bool visit_plain(PyObject* key, Visit&& visit) {
    if (PyLong_CheckExact(key)) {
        int overflow = 0;
        const long long number = PyLong_AsLongLongAndOverflow(key, &overflow);
        if (overflow != 0) return false;
        visit(static_cast<std::uint64_t>(number), number < 0);
    } else if (PyUnicode_CheckExact(key)) {
        if (PyUnicode_IS_ASCII(key)) {
            visit(std::span(static_cast<const std::byte*>(PyUnicode_DATA(key)),
                            static_cast<std::size_t>(PyUnicode_GET_LENGTH(key))),
                  KeyKind::text);
        } else {
            visit_text(key, visit);
        }
    } else if (PyBytes_CheckExact(key)) {
        visit(std::as_bytes(std::span(PyBytes_AS_STRING(key),
                                      static_cast<std::size_t>(PyBytes_GET_SIZE(key)))),
              KeyKind::bytes);
    } else {
        return false;
    }
    return true;
}

[[gnu::always_inline]] inline std::optional<std::uint64_t> plain_digest(PyObject* key) {
    std::uint64_t result = 0;
    if (!visit_plain(key, [&](auto content, auto kind) { result = digest(content, kind); })) {
        return std::nullopt;
    }
    return result;
}

// Returns a scalar, array or tensor of another library as Python's own number, string or list.
py::object to_builtin(py::handle object);

inline bool is_numpy_integer(py::handle object) {
    const std::string_view type = Py_TYPE(object.ptr())->tp_name;
    return type.starts_with("numpy.int") || type.starts_with("numpy.uint");
}

inline bool is_sequence(py::handle object) {
    return PyTuple_Check(object.ptr()) || PyList_Check(object.ptr());
}

// Reads any key. It needs the GIL, and may run Python code.
class KeyReader {
  public:
    // The result lasts until the next call. Errors call the key by its `index`. A whole float is
    // that integer if `takes_floats`.
    KeyView read(py::handle key, std::size_t index, bool takes_floats = false);

  private:
    std::optional<KeyView> read_scalar(py::handle object);
    KeyView read_parts(py::handle parts, std::size_t index);
    KeyView read_row(const py::array& row, std::size_t index);

    py::object held_;
    Buffer<std::byte> text_;
    CompoundKey compound_;
};

// The integer that a float in a batch of keys stands for. Throws unless it is whole, and so small
// that a float with `precision` bits cannot have rounded it.
KeyView float_key(double number, int precision, std::size_t index);

}  // namespace assocmem::bindings
