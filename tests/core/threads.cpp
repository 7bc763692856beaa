#include <algorithm>
#include <array>
#include <cmath>
#include <future>
#include <numeric>
#include <vector>

#include "checks.hpp"
#include "graph/mass_graph.hpp"
#include "hashing/exact_hashes.hpp"
#include "memory/bloom_filter.hpp"
#include "memory/lernmatrix.hpp"
#include "memory/memory.hpp"
#include "runtime/parallel.hpp"
#include "transform/fwht.hpp"
#include "transform/rotation.hpp"

using namespace assocmem;

namespace {

constexpr int callers = 4;

template <class Work>
void on_all_callers(const Work& work) {
    std::array<std::future<void>, callers> results;
    for (int i = 0; i < callers; ++i) results[i] = std::async(std::launch::async, work, i);
    for (auto& result : results) result.get();
}

Keys integer_keys(std::span<const std::int64_t> numbers) {
    return {InputMatrix::contiguous(numbers.data(), Scalar::int64, numbers.size(), 1),
            Keys::Form::integers};
}

void check_pool() {
    const auto work = [](int caller) {
        for (int round = 0; round < 200; ++round) {
            set_num_threads(2 + round % 3);
            std::vector<int> visits(500);
            parallel_for(visits.size(), 7, [&](std::size_t begin, std::size_t end) {
                parallel_for(end - begin, 1, [&](std::size_t i, auto) { ++visits[begin + i]; });
            });
            require(std::ranges::count(visits, 1) == 500, "a loop visits each item once");
        }
        bool thrown = false;
        try {
            parallel_for(64, 1, [&](std::size_t item, auto) {
                if (item == 63U - caller) throw std::range_error("on purpose");
            });
        } catch (const std::range_error&) {
            thrown = true;
        }
        require(thrown, "an exception in a chunk reaches the caller");
    };
    work(0);
    on_all_callers(work);
}

void check_transforms() {
    constexpr std::size_t length = 1 << 18, dim = 1000;
    const Rotation rotation(dim, 0);
    on_all_callers([&](int /*caller*/) {
        std::vector<float> x(length, 1);
        rotation.apply(x.data(), x.data(), 64);
        rotation.invert(x.data(), x.data(), 64);
        require(std::abs(x[dim] - 1) < 1e-4, "invert undoes apply");
        std::ranges::fill(x, 1);
        fwht(x.data(), x.data(), {1, length});
        require(x[0] == length && std::ranges::count(x, 0) == length - 1, "H 1 is n, 0, 0, ...");
    });
}

// Every caller stores the same pairs, so no order of their turns changes the weights.
void check_memory(const std::shared_ptr<const Hash>& hash, std::size_t width) {
    constexpr std::size_t count = 300;
    std::vector<std::int64_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<float> values(count * width);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 5);
    const Keys keys = integer_keys(numbers);
    const auto targets = InputMatrix::contiguous(values.data(), Scalar::float32, count, width);

    Memory<float> shared(hash, width), alone(hash, width);
    on_all_callers([&](int /*caller*/) {
        std::vector<float> recalled(values.size()), weights(shared.weights().size());
        shared.store(keys, targets, 0.5);
        shared.recall(keys, recalled.data());
        shared.copy_weights(weights);
    });
    for (int i = 0; i < callers; ++i) alone.store(keys, targets, 0.5);
    require(std::ranges::equal(shared.weights(), alone.weights()), "no store is lost");

    on_all_callers([&](int caller) {
        std::vector<float> recalled(values.size());
        if (caller == 0) shared.fit(keys, targets, {});
        shared.recall(keys, recalled.data());
        for (std::size_t i = 0; caller == 0 && i < values.size(); ++i) {
            require(std::abs(recalled[i] - values[i]) < 0.05, "fitted pairs are recalled");
        }
    });
}

void check_bloom_filter() {
    constexpr std::size_t count = 20'000;
    const auto hash = std::make_shared<SparseExactHash>(1 << 21, 4, 0);
    BloomFilter shared(hash), merged(hash);
    std::vector<std::int64_t> numbers(callers * count);
    std::iota(numbers.begin(), numbers.end(), 0);
    on_all_callers([&](int caller) {
        shared.add(integer_keys(std::span(numbers).subspan(caller * count, count)));
        require(shared.has_digest(digest(caller * count, false)), "an added key is there");
        merged.merge(shared);
    });
    std::vector<double> shares(numbers.size());
    merged.score(integer_keys(numbers), shares.data());
    require(std::ranges::min(shares) == 1, "no key is lost");
}

void check_lernmatrix() {
    constexpr std::size_t dim = 100;
    Lernmatrix shared(dim, dim);
    on_all_callers([&](int caller) {
        for (std::size_t active = caller; active < dim; active += callers) {
            std::array<bool, dim> key{}, recalled{};
            key[active] = true;
            const auto matrix = InputMatrix::contiguous(key.data(), Scalar::boolean, 1, dim);
            shared.store(matrix, matrix);
            shared.recall(matrix, recalled.data());
            require(recalled == key, "a stored pattern is recalled");
        }
    });
}

void check_graph() {
    constexpr int edges = 100;
    graph::MassGraph shared;
    on_all_callers([&](int caller) {
        graph::Cues cues{{}, {1}};
        cues.nodes.push_back(caller);
        for (int other = callers; other < callers + edges; ++other) {
            shared.add_edge(caller, other, 2);
            require(shared.has_edge(other, caller), "an added edge is there");
            if (other % 20 == 0) require(shared.recall(cues, 3).values.size() == 3, "cues spread");
        }
    });
    require(shared.num_edges() == std::size_t{callers} * edges, "no phase is lost");
}

}  // namespace

void check_threads() {
    check_pool();
    check_transforms();
    for (const std::size_t width : {1, 19}) {
        check_memory(std::make_shared<DenseExactHash>(1024, 0), width);
        check_memory(std::make_shared<SparseExactHash>(4096, 8, 0), width);
    }
    check_memory(std::make_shared<DenseExactHash>(1024, 0), 260);  // cut into slices of columns
    check_bloom_filter();
    check_lernmatrix();
    check_graph();
}
