// The readers-writer lock of every model that can change.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <shared_mutex>

namespace assocmem {

// For std::unique_lock and std::shared_lock. Unlike std::shared_mutex, it serves waiting threads
// in the order of their arrival, and polls for interrupts while it waits. Where a wait could never
// end it throws std::runtime_error: on a thread that already holds it, as in a signal handler
// (though a reader may read again), and in a child that was forked while a writer held it.
class Lock {
  public:
    void lock() { acquire(writer); }
    bool try_lock() { return try_acquire(writer); }
    void unlock() noexcept { release(writer); }

    void lock_shared() { acquire(reader); }
    bool try_lock_shared() { return try_acquire(reader); }
    void unlock_shared() noexcept { release(reader); }

  private:
    // The fields of `state_`. Its high half is the count of forks at its last use.
    static constexpr std::uint64_t writer = 1, queued = 2, reader = 4, readers = 0xffff'fffc;

    void acquire(std::uint64_t role) {
        if (!try_acquire(role)) wait(role);
    }
    bool try_acquire(std::uint64_t role, std::uint64_t yield_to = queued);
    void wait(std::uint64_t role);
    void release(std::uint64_t role) noexcept;
    void recover_from_fork();

    std::atomic<std::uint64_t> state_ = 0;
};

}  // namespace assocmem
