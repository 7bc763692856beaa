#include <thread>
#include <vector>

#include "checks.hpp"
#include "hashing/xxh64.hpp"
#include "runtime/random.hpp"
#include "vectors/vector_memory.hpp"

using namespace assocmem;
using vectors::VectorMemory;

namespace {

std::vector<float> random_numbers(std::size_t count) {
    Random random(1);
    std::vector<float> numbers(count);
    for (float& number : numbers) number = static_cast<float>(random.below(2001)) / 1000 - 0.7F;
    return numbers;
}

InputMatrix rows_of(const std::vector<float>& numbers, std::size_t count, std::size_t dim) {
    return InputMatrix::contiguous(numbers.data(), Scalar::float32, count, dim);
}

Labels counting(std::size_t first, std::size_t count) {
    Labels ids;
    for (std::size_t id = first; id < first + count; ++id)
        ids.push_back(static_cast<std::int64_t>(id));
    return ids;
}

void vector_answers_are_the_same_everywhere() {
    std::uint64_t digest = 0;
    const auto add = [&](const auto& values) {
        digest = xxh64(std::as_bytes(std::span(values)), digest);
    };
    for (const std::size_t bits : {1, 2, 4, 8}) {
        // That of 4 bits has more than one span of signs, and the others have rows enough for a
        // seed.
        const std::size_t dim = bits == 4 ? 450 : 60, count = bits == 4 ? 700 : 3200;
        std::vector<float> numbers = random_numbers(count * dim);
        VectorMemory memory({dim, bits, static_cast<vectors::Metric>(bits % 3)});
        memory.store(counting(0, count), rows_of(numbers, count, dim));
        for (const std::size_t queries : {1, 5}) {
            vectors::Matches matches = memory.recall(rows_of(numbers, queries, dim), 10);
            require(matches.ids[0] == Label(0), "a vector recalls itself");
            add(matches.ids.numbers());
            add(matches.scores);
        }
        memory.reconstruct(counting(0, 20), numbers.data());
        add(numbers);
    }
    require(digest == 0x86ac44fcdcc0677c, "VectorMemory gives its pinned answers");
}

void threads_share_a_vector_memory() {
    constexpr std::size_t dim = 16, count = 200, threads = 4;
    const std::vector<float> numbers = random_numbers(count * dim);
    VectorMemory memory({dim});
    std::vector<std::thread> workers;
    for (std::size_t index = 0; index < threads; ++index) {
        workers.emplace_back([&, index] {
            memory.store(counting(index * count, count), rows_of(numbers, count, dim));
            memory.store(counting(index * count, 1), rows_of(numbers, 1, dim));
            memory.remove(counting(index * count + count / 2, count / 2));
            const vectors::Matches matches = memory.recall(rows_of(numbers, 1, dim), 1);
            require(matches.ids[0].number() % count == 0, "a shared VectorMemory finds the query");
        });
    }
    for (std::thread& worker : workers) worker.join();
    require(memory.size() == threads * count / 2, "a shared VectorMemory loses no row");
}

const Check answers{vector_answers_are_the_same_everywhere}, sharing{threads_share_a_vector_memory};

}  // namespace
