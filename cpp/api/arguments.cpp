#include "api/arguments.hpp"

#include <array>
#include <bit>
#include <stdexcept>
#include <string>
#include <string_view>

namespace assocmem::api {
namespace {

// Surrogates pass, as they do in the names that come from Python.
bool is_utf8(std::string_view text) {
    constexpr std::array<std::uint32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    for (std::size_t at = 0; at < text.size();) {
        const auto lead = static_cast<unsigned char>(text[at++]);
        const int bytes = std::countl_one(lead);
        if (bytes == 0) continue;
        if (bytes == 1 || bytes > 4) return false;
        std::uint32_t code = lead & (0x7fU >> bytes);
        for (int i = 1; i < bytes; ++i, ++at) {
            if (at == text.size() || (text[at] & 0xc0) != 0x80) return false;
            code = code << 6 | (text[at] & 0x3f);
        }
        if (code < smallest[bytes] || code > 0x10ffff) return false;
    }
    return true;
}

template <class T>
InputMatrix matrix_of(const void* keys, Scalar scalar, std::size_t count, std::size_t length) {
    const auto* data = static_cast<const T*>(keys);
    require_array(data, {count, length}, "keys");
    return InputMatrix::contiguous(data, scalar, count, length);
}

}  // namespace

void refuse(const char* name, const char* expected) {
    throw std::invalid_argument(std::string(name) + " " + expected);
}

InputMatrix read_numbers(int key_type, const void* keys, std::size_t count, std::size_t length) {
    if (length == 0) refuse("length", "must be at least 1");
    switch (key_type) {
        case ASSOCMEM_KEYS_F32:
            return matrix_of<float>(keys, Scalar::float32, count, length);
        case ASSOCMEM_KEYS_F64:
            return matrix_of<double>(keys, Scalar::float64, count, length);
        case ASSOCMEM_KEYS_I64:
            return matrix_of<std::int64_t>(keys, Scalar::int64, count, length);
        case ASSOCMEM_KEYS_U64:
        case ASSOCMEM_KEYS_DIGESTS:
            return matrix_of<std::uint64_t>(keys, Scalar::uint64, count, length);
        case ASSOCMEM_KEYS_TEXT:
        case ASSOCMEM_KEYS_BYTES:
            refuse("key_type", "must not be text or bytes for a hash: pass their digests");
        default:
            refuse("key_type", "must be an AssocmemKeyType");
    }
}

Keys read_keys(const Hash& hash, int key_type, const void* keys, std::size_t count,
               std::size_t length) {
    const InputMatrix matrix = read_numbers(key_type, keys, count, length);
    if (!matrix.holds_integers()) return {matrix};
    if (hash.dim() != 0) refuse("keys", "must be vectors: only an ExactHash takes other keys");
    if (length != 1) refuse("length", "must be 1 for integers and digests");
    if (key_type != ASSOCMEM_KEYS_DIGESTS) return {matrix, Keys::Form::integers};
    if (hash.quick_digest() != nullptr) {
        refuse("keys", "must be integers or rows: a BlockHash has digests of its own");
    }
    return {matrix, Keys::Form::digests};
}

Label read_node(const AssocmemNode* node, const char* name) {
    const auto [text, number] = require_pointer(node, name);
    if (text == nullptr) return number;
    if (number < 0) refuse(name, "must not have text of a negative length");
    const std::string_view view(text, static_cast<std::size_t>(number));
    if (!is_utf8(view)) refuse(name, "must have text in UTF-8");
    return Label(view);
}

}  // namespace assocmem::api
