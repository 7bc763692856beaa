#include "runtime/lock.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <condition_variable>
#include <list>
#include <stdexcept>
#include <thread>

#include "runtime/interrupt.hpp"

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace assocmem {
namespace {

constexpr std::uint64_t one_fork = std::uint64_t{1} << 32;

struct Waiter {
    const Lock* lock;
    std::thread::id thread;
};

// All waiting threads of all locks, in the order of their arrival.
struct WaitQueue {
    std::mutex mutex;
    std::condition_variable changed;
    std::list<Waiter> waiters;

    auto first_for(const Lock* lock) { return std::ranges::find(waiters, lock, &Waiter::lock); }
};

// Never destroyed, since threads may wait while the process exits. A forked child has none of its
// parent's waiters, so it starts a new queue.
WaitQueue* wait_queue = new WaitQueue;
std::uint64_t forks = 0;  // in units of `one_fork`
#if !defined(_WIN32)
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
    wait_queue = new WaitQueue;
    forks += one_fork;
});
#endif

// The locks that this thread holds, each with the count of forks when it took them.
struct Holdings {
    struct Holding {
        const Lock* lock;
        std::uint64_t forks;
    };
    std::array<Holding, 32> items;
    std::size_t count;

    Holding* end() { return items.data() + count; }
    Holding* find(const Lock* lock) {
        return std::ranges::find(items.data(), end(), lock, &Holding::lock);
    }
};

thread_local Holdings holdings;

}  // namespace

bool Lock::try_acquire(std::uint64_t role, std::uint64_t yield_to) {
    Holdings& held = holdings;
    if (held.count == held.items.size()) throw std::runtime_error("calls are nested too deeply");
    const std::uint64_t obstacles = writer | yield_to | (role == writer ? readers : 0);
    std::uint64_t state = state_.load(std::memory_order_relaxed);
    while ((state & (obstacles | -one_fork)) == forks) {
        if (state_.compare_exchange_weak(state, state + role, std::memory_order_acquire)) {
            held.items[held.count++] = {this, forks};
            return true;
        }
    }
    return false;
}

void Lock::release(std::uint64_t role) noexcept {
    Holdings& held = holdings;
    Holdings::Holding* holding = held.find(this);
    const std::uint64_t taken_at = holding->forks;
    *holding = held.items[--held.count];
    // `recover_from_fork` has already dropped a reader from before the fork.
    if (taken_at != forks && (state_ & -one_fork) == forks) return;
    if ((state_.fetch_sub(role, std::memory_order_release) & queued) == 0) return;
    const std::lock_guard guard(wait_queue->mutex);
    wait_queue->changed.notify_all();
}

// The parent's readers and waiters changed nothing, so a child can forget them.
void Lock::recover_from_fork() {
    for (std::uint64_t state = state_; (state & -one_fork) != forks;) {
        if ((state & writer) != 0) {
            throw std::runtime_error(
                "this object was being changed by another thread when the process forked, so the "
                "child's copy is incomplete: fork between calls, or start processes with 'spawn'");
        }
        state_.compare_exchange_weak(state, forks);
    }
}

void Lock::wait(std::uint64_t role) {
    if (holdings.find(this) != holdings.end()) {
        if (role == reader && try_acquire(reader, 0)) return;
        throw std::runtime_error(
            "a signal handler or callback cannot use the object whose call it interrupted: "
            "set a flag, and use the object after that call");
    }
    recover_from_fork();
    // Most calls end sooner than a sleeper wakes.
    for (int attempt = 0; attempt < 2000; ++attempt) {
        if (try_acquire(role)) return;
    }

    WaitQueue& queue = *wait_queue;
    const std::thread::id self = std::this_thread::get_id();
    std::unique_lock guard(queue.mutex);
    const auto place = queue.waiters.insert(queue.waiters.end(), {this, self});
    state_ |= queued;
    const auto leave = [&] {
        queue.waiters.erase(place);
        if (queue.first_for(this) == queue.waiters.end()) state_ &= ~queued;
        queue.changed.notify_all();
    };
    // By thread and not by place: a signal handler takes the turn of the wait that it interrupted.
    const auto served = [&] {
        return queue.first_for(this)->thread == self && try_acquire(role, 0);
    };
    // The system clock, because thread sanitizers do not follow a wait on the steady one.
    const auto soon = [] {
        return std::chrono::system_clock::now() + std::chrono::milliseconds(50);
    };
    try {
        while (!queue.changed.wait_until(guard, soon(), served)) {
            guard.unlock();
            poll_interrupt();
            guard.lock();
        }
    } catch (...) {
        if (!guard.owns_lock()) guard.lock();
        leave();
        throw;
    }
    leave();
}

}  // namespace assocmem
