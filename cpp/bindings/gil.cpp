#include "bindings/gil.hpp"

#include <chrono>
#include <thread>

namespace assocmem::bindings {
namespace {

[[noreturn]] void sleep_until_exit() {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

// Before 3.14, Python ends a daemon thread that asks for the GIL during shutdown with pthread_exit.
// That unwinds the stack, which aborts in a destructor and elsewhere frees Python objects without
// the GIL. So the first frame that it unwinds stops the thread for good, as Python 3.14 does.
template <class Take>
[[gnu::noinline]] void take_gil(const Take& take) {
    struct StopUnwinding {
        bool returned = false;
        ~StopUnwinding() {
            if (!returned) sleep_until_exit();
        }
    } guard;
    take();
    guard.returned = true;
}

}  // namespace

WithGil::WithGil() : before_exit_(Py_IsInitialized() != 0), state_() {
    take_gil([this] { state_ = PyGILState_Ensure(); });
}

WithGil::~WithGil() {
    // Another thread began the shutdown during our callback, and the GIL is no longer ours.
    if (before_exit_ && Py_IsInitialized() == 0) sleep_until_exit();
    PyGILState_Release(state_);
}

ReleasedGil::~ReleasedGil() {
    take_gil([this] { PyEval_RestoreThread(thread_); });
}

void WithoutGil::check_signals() {
    // During shutdown a daemon thread goes on to the end of its call, which frees its locks.
    if (Py_IsInitialized() == 0) return;
    const WithGil gil;
    if (PyErr_CheckSignals() != 0) throw pybind11::error_already_set();
}

}  // namespace assocmem::bindings
