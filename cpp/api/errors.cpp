#include "api/errors.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <new>
#include <stdexcept>
#include <string_view>
#include <thread>

#include "runtime/labels.hpp"

namespace assocmem::api {
namespace {

// Of fixed size, so that a lack of memory can be reported too.
thread_local std::array<char, 512> message{};

int report(AssocmemStatus status, std::string_view text) {
    std::size_t length = std::min(text.size(), message.size() - 1);
    // Cut between characters: a message may quote a long name.
    while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;
    *std::copy_n(text.begin(), length, message.begin()) = '\0';
    return status;
}

}  // namespace

const char* last_error() { return message.data(); }

int report_exception() noexcept {
    // What is not an exception is pthread_exit, by which Python ends a daemon thread whose callback
    // asks for the GIL during shutdown. Stopping that unwinding would abort, so stop the thread.
    while (!std::current_exception()) std::this_thread::sleep_for(std::chrono::hours(1));
    try {
        throw;
    } catch (const std::invalid_argument& error) {
        return report(ASSOCMEM_INVALID_ARGUMENT, error.what());
    } catch (const NotFound& error) {
        return report(ASSOCMEM_NOT_FOUND, error.what());
    } catch (const std::bad_alloc& error) {
        return report(ASSOCMEM_OUT_OF_MEMORY, error.what());
    } catch (const std::exception& error) {
        return report(ASSOCMEM_FAILURE, error.what());
    } catch (...) {
        return report(ASSOCMEM_FAILURE, "an unknown exception was thrown");
    }
}

}  // namespace assocmem::api
