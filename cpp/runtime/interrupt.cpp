#include "runtime/interrupt.hpp"

#include <chrono>
#include <utility>

namespace assocmem {
namespace {

using Clock = std::chrono::steady_clock;

thread_local InterruptScope::Check current_check = nullptr;
thread_local Clock::time_point next_check;

}  // namespace

InterruptScope::InterruptScope(Check check) : outer_(std::exchange(current_check, check)) {}

InterruptScope::~InterruptScope() { current_check = outer_; }

void poll_interrupt() {
    if (current_check == nullptr) return;
    const Clock::time_point now = Clock::now();
    if (now < next_check) return;
    next_check = now + std::chrono::milliseconds(100);
    current_check();
}

}  // namespace assocmem
