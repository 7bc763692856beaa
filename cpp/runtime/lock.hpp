// The lock of every model that can change.
#pragma once

#include <shared_mutex>

namespace assocmem {

// For std::unique_lock and std::shared_lock.
using Lock = std::shared_mutex;

}  // namespace assocmem
