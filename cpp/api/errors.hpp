// Exceptions end at the table, and become a status and a message.
#pragma once

#include "assocmem/c_api.h"
#include "runtime/float_mode.hpp"

namespace assocmem::api {

const char* last_error();

// Call this in a catch block. Keeps the exception's message and returns its status.
int report_exception() noexcept;

template <class Call>
int guarded(const Call& call) noexcept {
    try {
        call();
        return ASSOCMEM_OK;
    } catch (...) {
        return report_exception();
    }
}

// The same for a call whose result would depend on the caller's floating-point mode.
template <class Call>
int guarded_floats(const Call& call) noexcept {
    const DefaultFloatMode mode;
    return guarded(call);
}

}  // namespace assocmem::api
