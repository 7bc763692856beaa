// Loops over memory of any length and alignment, and prefetching. Only for sources in kernels/.
#pragma once

#include "kernels/hadamard.hpp"
#include "kernels/rows.hpp"

namespace assocmem {
namespace {

// Ways to get and put a vector's worth of memory, or less.
template <class T>
struct WholeVector {
    ASSOCMEM_INLINE Vector<T> get(const T* source) const { return load(source); }
    ASSOCMEM_INLINE void put(T* destination, Vector<T> x) const { store(destination, x); }
};

template <class T>
struct PartVector {
    std::size_t count;

    ASSOCMEM_INLINE Vector<T> get(const T* source) const { return load_part(source, count); }
    ASSOCMEM_INLINE void put(T* destination, Vector<T> x) const {
        store_part(destination, count, x);
    }
};

template <class T>
struct OneLane {
    ASSOCMEM_INLINE T get(const T* source) const { return *source; }
    ASSOCMEM_INLINE void put(T* destination, T x) const { *destination = x; }
};

// A constant power of two of lanes. Unlike masked ones, such loads never wait for a nearby store.
template <class T, std::size_t count>
struct NarrowVector {
    ASSOCMEM_INLINE Vector<T> get(const T* source) const {
        if constexpr (count == lanes<T>) {
            return load(source);
        } else if constexpr (count * sizeof(T) < 16) {
            // No register is that narrow, so the bytes travel as one number.
            std::conditional_t<count * sizeof(T) == 4, float, double> bytes;
            __builtin_memcpy(&bytes, source, sizeof bytes);
            return reinterpret_cast<Vector<T>>(Vector<decltype(bytes)>{bytes});
        } else {
            return widen(load<T, count>(source), std::make_index_sequence<lanes<T>>{});
        }
    }
    ASSOCMEM_INLINE void put(T* destination, Vector<T> x) const {
        __builtin_memcpy(destination, &x, count * sizeof(T));
    }

  private:
    template <std::size_t... lane>
    static ASSOCMEM_INLINE Vector<T> widen(Vector<T, count> x,
                                           std::index_sequence<lane...> /*lanes*/) {
        return __builtin_shufflevector(x, x, (lane % count)...);
    }
};

// The elements from `place` to the next aligned vector.
template <class T>
ASSOCMEM_INLINE std::size_t to_boundary(const T* place) {
    return -reinterpret_cast<std::uintptr_t>(place) % vector_bytes / sizeof(T);
}

// Calls body(at, access) for vectors that cover [0, length). In a long run the whole vectors are
// aligned in `destination`, since a store across two cache lines costs double.
template <class T, class Body>
ASSOCMEM_INLINE void for_vectors(const T* destination, std::size_t length, const Body& body) {
    std::size_t edge = length >= 8 * lanes<T> ? to_boundary(destination) : 0;
    for (std::size_t at = 0; at < length; at += edge, edge = 0) {
        if (edge == 0) {
            for (; at + lanes<T> <= length; at += lanes<T>) body(at, WholeVector<T>{});
            edge = length - at;
        }
        if (edge > 0) body(at, PartVector<T>{edge});
    }
}

// Where the passes over a row keep what is between them. The destination needs no more cache, and
// out of place it is then first written in order, which memory serves best. Only a misaligned row
// that is transformed in place does better in the aligned `spare`, which a narrower type needs.
template <class T, class Stored>
ASSOCMEM_INLINE T* workspace(const Stored* source, Stored* destination, T* spare) {
    if constexpr (std::is_same_v<T, Stored>) {
        if (source != destination || to_boundary(destination) == 0) return destination;
    }
    return spare;
}

// Passes that prefetch an array of T. Their copy of the Lookahead can stay in registers.
template <class T>
class PacedPasses {
  public:
    const std::size_t lane_strides;

    ASSOCMEM_INLINE explicit PacedPasses(Lookahead& shared,
                                         std::size_t strides = PlainPasses::lane_strides)
        : lane_strides(strides), shared_(shared), ahead_(shared) {}
    ASSOCMEM_INLINE ~PacedPasses() { shared_.moved = ahead_.moved; }

    ASSOCMEM_INLINE void progress(std::size_t elements) {
        if (ahead_.pace == 0) return;
        const std::size_t bytes = elements * sizeof(T);
        const std::uintptr_t next = ahead_.origin + ahead_.moved / Lookahead::unit;
        prefetch(next, bytes);
        if (ahead_.to_destination != 0) prefetch(next + ahead_.to_destination, bytes);
        ahead_.moved += bytes * ahead_.pace;
    }

  private:
    // Covers the fastest pace, with constant offsets. A line that is asked for twice costs little.
    static ASSOCMEM_INLINE void prefetch(std::uintptr_t address, std::size_t bytes) {
        ASSOCMEM_UNROLL
        for (std::size_t offset = 0; offset < bytes / 2; offset += 64) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may be past the array.
            __builtin_prefetch(reinterpret_cast<const void*>(address + offset));
        }
    }

    Lookahead& shared_;
    Lookahead ahead_;
};

}  // namespace
}  // namespace assocmem
