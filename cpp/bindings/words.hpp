// Rows of bits, passed to and from Python as 64-bit words.
#pragma once

#include "bindings/support.hpp"

namespace assocmem::bindings {

using Words = Array<std::uint64_t>;

template <class Owner>
Words copy_words(const Owner& owner) {
    return filled<std::uint64_t>({owner.words()},
                                 [&](auto* out) { owner.copy_words({out, owner.words()}); });
}

template <class Owner, void (Owner::*take)(std::span<const std::uint64_t>)>
void take_words(Owner& owner, const Words& array) {
    const std::span<const std::uint64_t> words = view(array);
    const WithoutGil released;
    (owner.*take)(words);
}

}  // namespace assocmem::bindings
