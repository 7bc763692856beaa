// How a host program, such as Python on Ctrl-C, ends a long call.
#pragma once

namespace assocmem {

// While one lives, `poll_interrupt` on the same thread may call `check`, which throws to cancel.
class InterruptScope {
  public:
    using Check = void (*)();

    explicit InterruptScope(Check check);
    ~InterruptScope();
    InterruptScope(const InterruptScope&) = delete;
    InterruptScope& operator=(const InterruptScope&) = delete;

  private:
    Check outer_;
};

// Call this every few milliseconds of work, at a point where an exception leaves the object
// valid. It costs one reading of the clock, and runs the check about ten times a second.
void poll_interrupt();

}  // namespace assocmem
