// Leaving the interpreter for a call into the core, and coming back to it.
#pragma once

#include <pybind11/pybind11.h>

#include "runtime/float_mode.hpp"
#include "runtime/interrupt.hpp"

namespace assocmem::bindings {

// Takes the GIL, if this thread does not hold it, for a callback.
class WithGil {
  public:
    WithGil();
    ~WithGil();
    WithGil(const WithGil&) = delete;
    WithGil& operator=(const WithGil&) = delete;

  private:
    bool before_exit_;
    PyGILState_STATE state_;
};

// Drops the GIL, and nothing more.
class ReleasedGil {
  public:
    ReleasedGil() : thread_(PyEval_SaveThread()) {}
    ~ReleasedGil();
    ReleasedGil(const ReleasedGil&) = delete;
    ReleasedGil& operator=(const ReleasedGil&) = delete;

  private:
    PyThreadState* thread_;
};

// Drops the GIL for a call into the core, and lets Ctrl-C end that call.
//
// The check for signals takes the GIL back while the core may hold an object's lock. So never
// wait for such a lock with the GIL held.
class WithoutGil {
    static void check_signals();

    ReleasedGil released_;
    InterruptScope interrupts_{check_signals};
    DefaultFloatMode float_mode_;
};

template <class Call>
auto without_gil(const Call& call) {
    const WithoutGil released;
    return call();
}

}  // namespace assocmem::bindings
