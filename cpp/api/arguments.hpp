// Checks of what C callers pass. Each throws std::invalid_argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "assocmem/c_api.h"
#include "hashing/hash.hpp"
#include "runtime/labels.hpp"

namespace assocmem::api {

[[noreturn]] void refuse(const char* name, const char* expected);

// From a handle to its object, or back.
template <class Class, class Handle>
auto* object_of(Handle* handle) {
    using Object = std::conditional_t<std::is_const_v<Handle>, const Class, Class>;
    return reinterpret_cast<Object*>(handle);
}

template <class T>
T& require_pointer(T* pointer, const char* name) {
    if (pointer == nullptr) refuse(name, "must not be NULL");
    return *pointer;
}

// Returns the size in bytes of an array that can exist at this address.
template <class T>
std::size_t require_array(const T* data, std::initializer_list<std::size_t> shape,
                          const char* name) {
    std::size_t bytes = sizeof(T);
    bool overflows = false;
    for (const std::size_t extent : shape) {
        if (extent == 0) return 0;
        overflows |= __builtin_mul_overflow(bytes, extent, &bytes);
    }
    if (overflows || bytes > PTRDIFF_MAX) refuse(name, "must take fewer than 2**63 bytes");
    if (data == nullptr) refuse(name, "must not be NULL");
    if (reinterpret_cast<std::uintptr_t>(data) % alignof(T) != 0) {
        refuse(name, "must be aligned for its type");
    }
    return bytes;
}

template <class T>
void require_same_or_apart(const T* source, const T* destination,
                           std::initializer_list<std::size_t> shape) {
    const std::size_t bytes = require_array(source, shape, "source");
    require_array(destination, shape, "destination");
    const auto from = reinterpret_cast<std::uintptr_t>(source);
    const auto to = reinterpret_cast<std::uintptr_t>(destination);
    if (from != to && (from < to ? to - from : from - to) < bytes) {
        refuse("destination", "must be the source or not overlap it");
    }
}

// Rows of numbers of any of the key types that are numbers or digests.
InputMatrix read_numbers(int key_type, const void* keys, std::size_t count, std::size_t length);

Keys read_keys(const Hash& hash, int key_type, const void* keys, std::size_t count,
               std::size_t length);

Label read_node(const AssocmemNode* node, const char* name);

}  // namespace assocmem::api
