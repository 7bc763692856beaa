#include "bindings/exact_keys.hpp"

#include <algorithm>
#include <string>

namespace assocmem::bindings {
namespace {

using Digest = std::optional<std::uint64_t>;

bool is_text(py::handle key) { return PyUnicode_Check(key.ptr()) || PyBytes_Check(key.ptr()); }

bool is_integer(py::handle key) {
    if (py::isinstance<py::array>(key) && key.cast<py::array>().ndim() > 0) return false;
    return PyIndex_Check(key.ptr()) && !PyBool_Check(key.ptr());
}

std::uint64_t digest_bytes(py::handle bytes, KeyKind kind) {
    const auto size = static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()));
    return digest(std::as_bytes(std::span(PyBytes_AS_STRING(bytes.ptr()), size)), kind);
}

// Lone surrogates, as in undecodable file names, are keys like any other.
std::uint64_t digest_text(py::handle text) {
    return digest_bytes(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogatepass")),
                        KeyKind::text);
}

std::uint64_t digest_integer(py::handle key) {
    const py::object number = checked(PyNumber_Index(key.ptr()));
    if (const Digest small = plain_digest(number.ptr())) return *small;
    const unsigned long long large = PyLong_AsUnsignedLongLong(number.ptr());
    if (PyErr_Occurred() == nullptr) return digest(large, false);
    PyErr_Clear();
    throw std::overflow_error("integer keys must be from -2**63 to 2**64 - 1");
}

std::uint64_t digest_key(const py::object& key, std::size_t index) {
    if (const Digest plain = plain_digest(key.ptr())) return *plain;
    if (PyUnicode_Check(key.ptr())) return digest_text(key);
    if (PyBytes_Check(key.ptr())) return digest_bytes(key, KeyKind::bytes);
    if (is_integer(key)) return digest_integer(key);
    throw py::type_error("keys must be int, str, bytes or rows of numbers: key " +
                         std::to_string(index) + " is " + std::string(py::repr(key)));
}

// Calls read(i, digest) for each key, and gives up if that returns false.
template <class Read>
std::optional<KeyBatch> collect(py::ssize_t count, Shape shape, const Read& read) {
    Array<std::uint64_t> digests(count);
    const std::span<std::uint64_t> out = mutable_view(digests);
    for (py::ssize_t i = 0; i < count; ++i) {
        if (i % 65536 == 65535 && PyErr_CheckSignals() != 0) throw py::error_already_set();
        if (!read(i, out[i])) return std::nullopt;
    }
    const auto matrix = InputMatrix::contiguous(out.data(), Scalar::uint64, out.size(), 1);
    return KeyBatch({matrix, std::move(digests)}, Keys::Form::digests, std::move(shape));
}

std::optional<KeyBatch> read_list(const py::list& keys) {
    PyObject* list = keys.ptr();
    const py::ssize_t count = PyList_GET_SIZE(list);
    return collect(count, {count}, [&, list, count](py::ssize_t i, std::uint64_t& out) {
        // A signal handler or an __index__ method could do that.
        if (PyList_GET_SIZE(list) != count) throw py::value_error("keys changed while it was read");
        __builtin_prefetch(PyList_GET_ITEM(list, std::min(i + 64, count - 1)));
        if (const Digest plain = plain_digest(PyList_GET_ITEM(list, i))) {
            out = *plain;
            return true;
        }
        const py::object key = keys[i];
        const bool part_of_row = !is_text(key) && !is_integer(key) && !key.is_none();
        if (part_of_row && std::none_of(keys.begin(), keys.end(), is_text)) return false;
        out = digest_key(key, i);
        return true;
    });
}

// NumPy pads its strings of 32-bit characters with zeros.
std::optional<KeyBatch> read_strings(const py::array& array) {
    const py::ssize_t width = array.itemsize() / 4;
    const auto* characters = static_cast<const std::uint32_t*>(array.data());
    std::vector<std::byte> narrowed(width);
    std::byte* ascii = narrowed.data();
    return collect(array.size(), {array.size()}, [=](py::ssize_t i, std::uint64_t& out) {
        const std::uint32_t* text = characters + i * width;
        py::ssize_t length = width;
        while (length > 0 && text[length - 1] == 0) --length;
        std::uint32_t all_bits = 0;
        for (py::ssize_t at = 0; at < length; ++at) {
            all_bits |= text[at];
            ascii[at] = static_cast<std::byte>(text[at]);
        }
        out = all_bits < 128 ? digest({ascii, ascii + length}, KeyKind::text)
                             : digest_text(checked(
                                   PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text, length)));
        return true;
    });
}

}  // namespace

std::optional<KeyBatch> read_digests(const py::object& keys) {
    if (py::isinstance<py::list>(keys)) return read_list(keys);
    if (py::isinstance<py::array>(keys)) {
        const auto array = py::reinterpret_borrow<py::array>(keys);
        return array.dtype().kind() == 'U' ? read_strings(array) : std::nullopt;
    }
    return collect(1, {}, [&](py::ssize_t, std::uint64_t& out) {
        out = digest_key(keys, 0);
        return true;
    });
}

}  // namespace assocmem::bindings
