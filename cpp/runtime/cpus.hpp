// How many CPUs the pool may use, and which.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace assocmem {

// The CPUs that we may run on, or the container's quota if that is less.
std::size_t available_cpus();

// The least CPU quota of this process's control groups (version 1 or 2), rounded up. `root` is put
// before /proc and /sys.
std::optional<std::size_t> cpu_quota(const std::string& root = "");

// Names the CPUs to use in place of the calling thread's own, which an OpenMP runtime may have
// narrowed to one. Call it before the first loop. Only Linux heeds it.
void use_cpus(const std::vector<std::size_t>& cpus);

// Moves a new worker to the CPUs of `use_cpus`, if that was called.
void place_worker();

}  // namespace assocmem
