// Exceptions end at the table, and become a status and a message.
#pragma once

#include "assocmem/c_api.h"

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

}  // namespace assocmem::api
