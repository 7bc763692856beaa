#include "bindings/key_objects.hpp"

#include <cmath>
#include <limits>

#include "bindings/batches.hpp"
#include "runtime/float_mode.hpp"

namespace assocmem::bindings {
namespace {

std::string describe(py::handle key, std::size_t index) {
    constexpr py::ssize_t most_characters = 200;
    const py::str text = py::repr(key)[py::slice(0, most_characters, 1)];
    return "key " + std::to_string(index) + " is " + std::string(text);
}

[[noreturn]] void refuse_type(py::handle key, std::size_t index) {
    throw py::type_error(
        "keys must be int, str, bytes, rows of numbers, or tuples of int, str and bytes: " +
        describe(key, index));
}

[[noreturn]] void refuse_infinite(double number, std::size_t index) {
    throw py::value_error("keys must be finite (no NaN or infinity): row " + std::to_string(index) +
                          " holds " + std::string(py::str(py::float_(number))));
}

KeyView read_integer(PyObject* number) {
    if (std::int64_t small = 0; read_int64(number, small)) {
        return {small < 0 ? KeyKind::negative : KeyKind::natural,
                static_cast<std::uint64_t>(small)};
    }
    const unsigned long long large = PyLong_AsUnsignedLongLong(number);
    if (PyErr_Occurred() == nullptr) return {KeyKind::natural, large};
    PyErr_Clear();
    throw std::overflow_error("integer keys must be from -2**63 to 2**64 - 1");
}

bool is_builtin(PyObject* object) {
    return PyLong_Check(object) || PyUnicode_Check(object) || PyBytes_Check(object) ||
           is_sequence(object) || PyFloat_Check(object);
}

}  // namespace

std::span<const std::byte> text_to_utf8(PyObject* text, std::byte* out) {
    const auto length = static_cast<std::size_t>(PyUnicode_GET_LENGTH(text));
    switch (PyUnicode_KIND(text)) {
        case PyUnicode_1BYTE_KIND:
            return to_utf8(PyUnicode_1BYTE_DATA(text), length, out);
        case PyUnicode_2BYTE_KIND:
            return to_utf8(PyUnicode_2BYTE_DATA(text), length, out);
        default:
            return to_utf8(PyUnicode_4BYTE_DATA(text), length, out);
    }
}

py::object to_builtin(py::handle object) {
    PyObject* pointer = object.ptr();
    if (is_builtin(pointer)) return py::reinterpret_borrow<py::object>(object);
    if (is_numpy_integer(object)) return checked(PyNumber_Index(pointer));
    if (PyByteArray_Check(pointer) || PyMemoryView_Check(pointer)) {
        return checked(PyBytes_FromObject(pointer));
    }
    if (py::isinstance<py::array>(object) && py::hasattr(object, "mask") &&
        py::bool_(object.attr("mask").attr("any")())) {
        throw py::value_error("keys has masked entries: fill or drop them first");
    }
    // NumPy would give its times as counts of their unit, and its longest floats as they are.
    const py::object dtype = py::getattr(object, "dtype", py::none());
    if (py::isinstance<py::dtype>(dtype)) {
        const auto numpy_type = py::reinterpret_borrow<py::dtype>(dtype);
        if (numpy_type.kind() == 'm' || numpy_type.kind() == 'M') {
            return py::reinterpret_borrow<py::object>(object);
        }
        if (numpy_type.char_() == 'g') return object.attr("astype")("f8").attr("tolist")();
    }
    const DefaultFloatMode mode;
    for (const char* method : {"tolist", "as_py", "to_list", "__index__"}) {
        if (py::hasattr(object, method)) return object.attr(method)();
    }
    return py::reinterpret_borrow<py::object>(object);
}

KeyView float_key(double number, int precision, std::size_t index) {
    const auto whole = whole_number(number);
    const bool exact = std::abs(number) < std::ldexp(1.0, precision);
    if (whole && exact) return *whole;
    const std::string found = describe(py::float_(number), index);
    if (!std::isfinite(number)) refuse_infinite(number, index);
    if (!exact) {
        throw py::value_error(found + ", and floats round integers that large: keep the keys in " +
                              "an integer type from the start");
    }
    throw py::value_error("a float in a batch of keys must be a whole number, but " + found +
                          ". To make each float a row of one number, pass keys[:, None]");
}

KeyView KeyReader::read(py::handle key, std::size_t index, bool takes_floats) {
    if (is_plain_array(key)) {
        const auto array = py::reinterpret_borrow<py::array>(key);
        if (array.ndim() == 1 && array.size() > 0 && holds_reals(array))
            return read_row(array, index);
    }
    const py::object object = to_builtin(key);
    if (PyBool_Check(object.ptr())) refuse_type(key, index);
    if (const auto scalar = read_scalar(object)) return *scalar;
    if (takes_floats && PyFloat_Check(object.ptr())) {
        return float_key(PyFloat_AS_DOUBLE(object.ptr()), std::numeric_limits<double>::digits,
                         index);
    }
    if (!is_sequence(object) || Py_SIZE(object.ptr()) == 0) refuse_type(key, index);
    return read_parts(object, index);
}

std::optional<KeyView> KeyReader::read_scalar(py::handle object) {
    PyObject* pointer = object.ptr();
    if (PyLong_Check(pointer)) return read_integer(pointer);
    if (PyUnicode_Check(pointer)) {
        text_.resize(most_utf8_bytes * static_cast<std::size_t>(PyUnicode_GET_LENGTH(pointer)));
        return KeyView{KeyKind::text, 0, text_to_utf8(pointer, text_.data())};
    }
    if (!PyBytes_Check(pointer)) return std::nullopt;
    held_ = py::reinterpret_borrow<py::object>(object);
    const auto size = static_cast<std::size_t>(PyBytes_GET_SIZE(pointer));
    return KeyView{KeyKind::bytes, 0, std::as_bytes(std::span(PyBytes_AS_STRING(pointer), size))};
}

KeyView KeyReader::read_parts(py::handle parts, std::size_t index) {
    const DefaultFloatMode mode;
    compound_.clear();
    // The length is read each time, since converting a part may run code that changes a list.
    for (py::ssize_t i = 0; i < Py_SIZE(parts.ptr()); ++i) {
        const py::object part = to_builtin(
            py::reinterpret_borrow<py::object>(PySequence_Fast_GET_ITEM(parts.ptr(), i)));
        if (const auto scalar = read_scalar(part)) {
            compound_.add(*scalar);
            continue;
        }
        if (!PyFloat_Check(part.ptr())) refuse_type(parts, index);
        const double number = PyFloat_AS_DOUBLE(part.ptr());
        if (!std::isfinite(number)) refuse_infinite(number, index);
        compound_.add(number);
    }
    if (const auto key = compound_.finish()) return *key;
    throw py::value_error("a float beside text in a key must be a whole number, but " +
                          describe(parts, index));
}

KeyView KeyReader::read_row(const py::array& row, std::size_t index) {
    const DefaultFloatMode mode;
    const MatrixBatch batch = read_matrix(row, true);
    RowKeys rows(batch.matrix, 0, 1);
    try {
        KeyView key = rows.next();
        text_.assign(key.content.begin(), key.content.end());
        key.content = text_;
        return key;
    } catch (const std::invalid_argument&) {
        return read_parts(row.attr("tolist")(), index);  // which names the right row
    }
}

}  // namespace assocmem::bindings
