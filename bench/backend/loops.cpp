// Times each entry of the installed table from C++, and the core's function behind it.
//
// The extension hides its core, so this library has its own, with twins of the Python objects.
#include <chrono>
#include <string_view>

#include "assocmem/c_api.h"
#include "graph/mass_graph.hpp"
#include "hashing/exact_hashes.hpp"
#include "hashing/vector_hashes.hpp"
#include "memory/memory.hpp"
#include "runtime/parallel.hpp"
#include "transform/fwht.hpp"
#include "transform/rotation.hpp"

using namespace assocmem;

// bench_backend.py fills this. The arrays are the entry's own, in their order.
struct Call {
    const AssocmemApi* api;  // null for the bare kernel
    void* handle;
    std::size_t count, repeats;
    void *first, *second, *third;
};

namespace {

// bench_backend.py has the same sizes.
constexpr std::size_t dim = 128, code_size = 256, rows = 1 << 16, active = 8;

const Rotation rotation(dim, 0);
const SignHash sign_hash(dim, code_size, 0, 0);
const auto exact_hash = std::make_shared<SparseExactHash>(rows, active, 0);
std::unique_ptr<graph::MassGraph> twin_graph;

// Seconds a call, or -1 if one failed.
template <class Entry, class Kernel>
double measure(const Call& call, const Entry& entry, const Kernel& kernel) {
    int failed = 0;
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < call.repeats; ++i) {
        call.api != nullptr ? void(failed |= entry(*call.api)) : void(kernel());
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return failed != 0 ? -1 : taken.count() / static_cast<double>(call.repeats);
}

Keys integer_keys(const Call& call) {
    const auto* keys = static_cast<const std::int64_t*>(call.first);
    return {InputMatrix::contiguous(keys, Scalar::int64, call.count, 1), Keys::Form::integers};
}

template <class T>
double on_numbers(std::string_view name, const Call& call) {
    static Memory<T> memory(exact_hash, 1);
    const auto pick = [](auto for_floats, auto for_doubles) {
        return std::get<sizeof(T) / 8>(std::pair(for_floats, for_doubles));
    };
    T *x = static_cast<T*>(call.first), *y = static_cast<T*>(call.second);
    const std::size_t count = call.count;
    const auto* their_rotation = static_cast<AssocmemRotation*>(call.handle);
    auto* their_memory = static_cast<AssocmemMemory*>(call.handle);
    const auto values =
        InputMatrix::contiguous(y, pick(Scalar::float32, Scalar::float64), count, 1);
    if (name.starts_with("fwht")) {
        return measure(
            call,
            [&](auto& api) { return pick(api.fwht_f32, api.fwht_f64)(x, y, count, dim, 1, 1); },
            [&] { fwht(x, y, {count, dim}); });
    }
    if (name.starts_with("rotation")) {
        const bool forward = name.starts_with("rotation_apply");
        return measure(
            call,
            [&](auto& api) {
                return (forward ? pick(api.rotation_apply_f32, api.rotation_apply_f64)
                                : pick(api.rotation_invert_f32, api.rotation_invert_f64))(
                    their_rotation, x, y, count);
            },
            [&] { forward ? rotation.apply(x, y, count) : rotation.invert(x, y, count); });
    }
    if (name.starts_with("memory_store")) {
        return measure(
            call,
            [&](auto& api) {
                return pick(api.memory_store_f32, api.memory_store_f64)(
                    their_memory, ASSOCMEM_KEYS_I64, call.first, count, 1, y, 1);
            },
            [&] { memory.store(integer_keys(call), values); });
    }
    return measure(
        call,
        [&](auto& api) {
            return pick(api.memory_recall_f32, api.memory_recall_f64)(
                their_memory, ASSOCMEM_KEYS_I64, call.first, count, 1, y);
        },
        [&] { memory.recall(integer_keys(call), y); });
}

double on_keys(std::string_view name, const Call& call) {
    const auto* hash = static_cast<AssocmemHash*>(call.handle);
    if (name == "hash_bits") {
        const auto* x = static_cast<float*>(call.first);
        auto* bits = static_cast<std::uint8_t*>(call.second);
        const Keys keys{InputMatrix::contiguous(x, Scalar::float32, call.count, dim)};
        return measure(
            call,
            [&](auto& api) {
                return api.hash_bits(hash, ASSOCMEM_KEYS_F32, x, call.count, dim, bits);
            },
            [&] { sign_hash.pack(keys, bits); });
    }
    if (name == "hash_entries") {
        auto* found = static_cast<std::int64_t*>(call.second);
        auto* signs = static_cast<std::int8_t*>(call.third);
        return measure(
            call,
            [&](auto& api) {
                return api.hash_entries(hash, ASSOCMEM_KEYS_I64, call.first, call.count, 1, found,
                                        signs);
            },
            [&] { exact_hash->list(integer_keys(call), found, signs); });
    }
    const bool text = name == "digest_text";
    const std::span bytes(static_cast<const char*>(call.first), call.count);
    auto& result = *static_cast<volatile std::uint64_t*>(call.second);
    return measure(
        call,
        [&](auto& api) {
            result = text ? api.digest_text(bytes.data(), bytes.size())
                          : api.digest_bytes(bytes.data(), bytes.size());
            return 0;
        },
        [&] { result = digest(std::as_bytes(bytes), text ? KeyKind::text : KeyKind::bytes); });
}

double on_graph(std::string_view name, const Call& call) {
    auto* theirs = static_cast<AssocmemGraph*>(call.handle);
    const auto* us = static_cast<std::int64_t*>(call.first);
    const auto* vs = static_cast<std::int64_t*>(call.second);
    auto* numbers = static_cast<double*>(call.third);
    const AssocmemNode u{nullptr, *us}, v{nullptr, *vs};
    const std::size_t count = call.count;
    if (name == "graph_add_edges") {
        return measure(
            call,
            [&](auto& api) {
                return api.graph_add_edges(theirs, us, vs, numbers, count, nullptr, nullptr);
            },
            [&] { twin_graph->add_edges({us, count}, {vs, count}, {numbers, count}); });
    }
    if (name == "graph_add_edge") {
        return measure(
            call,
            [&](auto& api) { return api.graph_add_edge(theirs, &u, &v, 2, nullptr, nullptr); },
            [&] { twin_graph->add_edge(*us, *vs, 2); });
    }
    if (name == "graph_fade") {
        return measure(
            call, [&](auto& api) { return api.graph_fade(theirs, 1e-9, nullptr, nullptr); },
            [&] { twin_graph->fade(1e-9); });
    }
    if (name == "graph_mass") {
        return measure(
            call, [&](auto& api) { return api.graph_mass(theirs, &u, numbers); },
            [&] { *numbers = twin_graph->mass(*us); });
    }
    return measure(
        call, [&](auto& api) { return api.graph_weight(theirs, &u, &v, numbers); },
        [&] { *numbers = twin_graph->weight(*us, *vs); });
}

}  // namespace

extern "C" void reset_graph() {
    twin_graph = std::make_unique<graph::MassGraph>();
    twin_graph->add_edge(0, 1, 2);
}

extern "C" double time_entry(const char* entry, const Call* call) {
    const std::string_view name = entry;
    set_num_threads(1);
    if (name.ends_with("f32")) return on_numbers<float>(name, *call);
    if (name.ends_with("f64")) return on_numbers<double>(name, *call);
    return name.starts_with("graph") ? on_graph(name, *call) : on_keys(name, *call);
}

// For the entries that take at most a pointer, and return a pointer or a size.
extern "C" double time_lookup(std::size_t (*entry)(void*), const Call* call) {
    return measure(*call, [&](auto& /*api*/) { return int{entry(call->handle) == 0}; }, [] {});
}
