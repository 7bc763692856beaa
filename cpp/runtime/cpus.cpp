#include "runtime/cpus.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <thread>

#if defined(__linux__)
#include <sched.h>
#endif

namespace assocmem {
namespace {

// A group without a quota has no such file, or "max" or -1 in it.
std::optional<std::size_t> quota_in(const std::string& folder) {
    long long quota = 0, period = 0;
    if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
        std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
        std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) return std::nullopt;
    return static_cast<std::size_t>((quota - 1) / period + 1);
}

#if defined(__linux__)
std::optional<cpu_set_t> chosen_cpus;
#endif

std::size_t allowed_cpus() {
#if defined(__linux__)
    if (chosen_cpus) return CPU_COUNT(&*chosen_cpus);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return std::thread::hardware_concurrency();
}

}  // namespace

std::optional<std::size_t> cpu_quota(const std::string& root) {
    std::optional<std::size_t> least;
    std::ifstream groups(root + "/proc/self/cgroup");
    // A line is "id:controllers:path". Version 2 lists no controllers.
    for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                            std::getline(groups, controllers, ':') &&
                                            std::getline(groups, path);) {
        const bool version_1 = !controllers.empty();
        if (version_1 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
        const std::string mount = root + (version_1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
        // Every ancestor's quota binds too, and a container may see its own group as the root.
        for (std::size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
            path.resize(end);
            const auto quota = quota_in(mount + path);
            if (quota) least = std::min(*quota, least.value_or(*quota));
        }
    }
    return least;
}

std::size_t available_cpus() {
    const std::size_t allowed = std::max<std::size_t>(allowed_cpus(), 1);
    return std::min(allowed, cpu_quota().value_or(allowed));
}

void use_cpus([[maybe_unused]] const std::vector<std::size_t>& cpus) {
#if defined(__linux__)
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const std::size_t cpu : cpus) CPU_SET(cpu, &set);
    chosen_cpus = set;
#endif
}

void place_worker() {
#if defined(__linux__)
    if (chosen_cpus) sched_setaffinity(0, sizeof(cpu_set_t), &*chosen_cpus);
#endif
}

}  // namespace assocmem
