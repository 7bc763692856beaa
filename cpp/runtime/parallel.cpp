#include "runtime/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>

#include "runtime/cpus.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/interrupt.hpp"

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace assocmem {
namespace {

// Waking a sleeper takes tens of microseconds, so threads that expect work soon spin for a while.
template <class Condition>
bool spin_until(const Condition& ready) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (!ready()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
    }
    return true;
}

// One call of parallel_for. The caller takes chunks from the front and workers from the back, so
// that in repeated loops each core mostly meets the data that is already in its cache.
class Loop {
  public:
    Loop(std::size_t count, std::size_t grain, detail::ChunkFunction call, const void* body)
        : count_(count),
          grain_(grain),
          chunks_((count - 1) / grain + 1),
          call_(call),
          body_(body) {}

    std::size_t chunks() const { return chunks_; }

    void lead() noexcept {
        attempt([&] {
            while (claimed_++ < chunks_) {
                run_chunk(front_++);
                poll_interrupt();
            }
        });
    }

    // A worker's own polls, inside a long chunk, end it once the loop has failed.
    void help() noexcept {
        thread_local const Loop* helped = nullptr;
        helped = this;
        const InterruptScope scope([] {
            if (helped->failed_) throw std::runtime_error("cancelled");
        });
        attempt([&] {
            while (claimed_++ < chunks_) run_chunk(chunks_ - ++back_);
        });
    }

    // Keeps the first exception for the caller, and hands out no more chunks after it.
    template <class Work>
    void attempt(const Work& work) noexcept {
        try {
            work();
        } catch (...) {
            claimed_ = chunks_;
            if (!failed_.exchange(true)) failure_ = std::current_exception();
        }
    }

    void rethrow_failure() const {
        if (failure_) std::rethrow_exception(failure_);
    }

  private:
    void run_chunk(std::size_t chunk) {
        call_(body_, chunk * grain_, std::min(count_, (chunk + 1) * grain_));
    }

    std::size_t count_, grain_, chunks_;
    detail::ChunkFunction call_;
    const void* body_;
    std::size_t front_ = 0;
    std::atomic<std::size_t> back_ = 0, claimed_ = 0;
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
};

class Pool {
  public:
    // Runs `loop` on this thread and on up to `helpers` others.
    void run(Loop& loop, std::size_t helpers) {
        if (taken_.exchange(true)) return loop.lead();
        grow(helpers);
        offer(&loop, helpers);
        wake_.notify_all();
        loop.lead();
        // A worker that has not woken by now is not waited for.
        offer(nullptr, 0);
        while (!spin_until([&] { return working_ == 0; })) {
            loop.attempt(poll_interrupt);
            std::this_thread::yield();
        }
        taken_ = false;
    }

  private:
    void grow(std::size_t helpers) {
        try {
            for (; workers_ < helpers; ++workers_) std::thread([this] { serve(); }).detach();
        } catch (const std::system_error&) {
            return;  // The system allows no more threads: those we have do the work.
        }
    }

    void offer(Loop* loop, std::size_t seats) {
        const std::lock_guard lock(mutex_);
        loop_ = loop;
        seats_ = seats;
        if (loop != nullptr) ++generation_;
    }

    [[noreturn]] void serve() {
        place_worker();
        const DefaultFloatMode float_mode;
        std::size_t seen = 0;
        const auto offered = [&] { return generation_ != seen; };
        for (bool expecting = false;;) {
            if (expecting) spin_until(offered);
            std::unique_lock lock(mutex_, std::defer_lock);
            if (!spin_until([&] { return lock.try_lock(); })) lock.lock();
            wake_.wait(lock, offered);
            seen = generation_;
            expecting = seats_ > 0 || loop_ == nullptr;
            if (seats_ == 0) continue;
            --seats_;
            ++working_;
            Loop& loop = *loop_;
            lock.unlock();
            loop.help();
            --working_;
        }
    }

    std::atomic<bool> taken_ = false;
    std::size_t workers_ = 0;
    std::mutex mutex_;
    std::condition_variable wake_;
    Loop* loop_ = nullptr;
    std::size_t seats_ = 0;
    std::atomic<std::size_t> generation_ = 0, working_ = 0;
};

// Pools are never destroyed: their threads sleep until the process ends. A forked child has none
// of those threads, so it abandons its parent's pool for a new one.
Pool* current_pool = new Pool;
#if !defined(_WIN32)
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { current_pool = new Pool; });
#endif

std::size_t default_threads() {
    for (const char* name : {"ASSOCMEM_NUM_THREADS", "OMP_NUM_THREADS"}) {
        const char* text = std::getenv(name);
        const long count = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
        if (count > 0) return static_cast<std::size_t>(count);
    }
    return available_cpus();
}

std::atomic<std::size_t>& thread_setting() {
    static std::atomic<std::size_t> count{std::min(default_threads(), max_threads)};
    return count;
}

}  // namespace

std::size_t num_threads() { return thread_setting(); }

void set_num_threads(std::size_t count) {
    if (count < 1 || count > max_threads) {
        throw std::invalid_argument("the number of threads must be from 1 to " +
                                    std::to_string(max_threads) + ", got " + std::to_string(count));
    }
    thread_setting() = count;
}

void detail::run_chunks(std::size_t count, std::size_t grain, ChunkFunction call,
                        const void* body) {
    Loop loop(count, grain, call, body);
    const std::size_t helpers = std::min(num_threads(), loop.chunks()) - 1;
    if (helpers == 0) {
        loop.lead();
    } else {
        current_pool->run(loop, helpers);
    }
    loop.rethrow_failure();
}

}  // namespace assocmem
