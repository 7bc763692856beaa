// Asks for a cache line ahead of its use.
#pragma once

namespace assocmem {

// The empty statement keeps GCC from deleting a loop that does nothing else.
inline void prefetch_line(const void* address) {
    __builtin_prefetch(address);
    asm volatile("");
}

}  // namespace assocmem
