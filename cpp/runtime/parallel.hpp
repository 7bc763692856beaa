// The one thread pool, behind `parallel_for`.
#pragma once

#include <cstddef>

namespace assocmem {

inline constexpr std::size_t max_threads = 1024;

// Starts as ASSOCMEM_NUM_THREADS, else OMP_NUM_THREADS, else `available_cpus()`.
std::size_t num_threads();
void set_num_threads(std::size_t count);

// How many items, each of about `nanoseconds` of work, are worth handing to another thread.
constexpr std::size_t grain_for(std::size_t nanoseconds) { return 40'000 / (nanoseconds + 1) + 1; }

namespace detail {
using ChunkFunction = void (*)(const void* body, std::size_t begin, std::size_t end);
void run_chunks(std::size_t count, std::size_t grain, ChunkFunction call, const void* body);
}  // namespace detail

// Calls body(begin, end) on consecutive chunks of `grain` >= 1 items that cover [0, count).
//
// The chunks do not depend on the number of threads, so neither do results. A lone chunk runs on
// the caller's thread, as do all chunks of a nested call or while another caller has the pool.
// Interrupts are polled between chunks. The first exception ends the loop and reaches the caller.
template <class Body>
void parallel_for(std::size_t count, std::size_t grain, const Body& body) {
    if (count <= grain) {
        if (count > 0) body(std::size_t{0}, count);
        return;
    }
    const auto call = [](const void* erased, std::size_t begin, std::size_t end) {
        (*static_cast<const Body*>(erased))(begin, end);
    };
    detail::run_chunks(count, grain, call, &body);
}

}  // namespace assocmem
