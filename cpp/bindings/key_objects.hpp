// From one Python object to the exact key that it stands for.
#pragma once

#include <array>
#include <cstdlib>
#include <optional>
#include <string>

#include "bindings/support.hpp"
#include "hashing/compound_keys.hpp"
#include "hashing/utf8.hpp"

namespace assocmem::bindings {

// Reads an `int`, or returns false if it does not fit int64. Python's own call would be half the
// cost of a key from a list, so the digits are read in place, on the versions whose layout is
// known.
[[gnu::always_inline]] inline bool read_int64(PyObject* integer, std::int64_t& out) {
#if PY_VERSION_HEX < 0x030f0000 && PyLong_SHIFT == 30
#if PY_VERSION_HEX < 0x030c0000
    const digit* digits = reinterpret_cast<PyLongObject*>(integer)->ob_digit;
    const bool negative = Py_SIZE(integer) < 0;
    const py::ssize_t count = std::abs(Py_SIZE(integer));
#else
    const auto& value = reinterpret_cast<PyLongObject*>(integer)->long_value;
    const digit* digits = value.ob_digit;
    const bool negative = (value.lv_tag & 3) == 2;
    const std::uintptr_t count = value.lv_tag >> 3;
#endif
    if (count < 3 || (count == 3 && digits[2] < 8)) {
        std::int64_t magnitude = count > 0 ? digits[0] : 0;
        if (count > 1) magnitude |= std::int64_t{digits[1]} << 30;
        if (count > 2) magnitude |= std::int64_t{digits[2]} << 60;
        out = negative ? -magnitude : magnitude;
        return true;
    }
#endif
    int overflow = 0;
    out = PyLong_AsLongLongAndOverflow(integer, &overflow);
    return overflow == 0;
}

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
        std::int64_t number = 0;
        if (!read_int64(key, number)) return false;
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
