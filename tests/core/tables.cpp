// The kernels of the static map and of the blocked Bloom filter.
#include <algorithm>
#include <future>
#include <vector>

#include "checks.hpp"
#include "memory/bloom_filter.hpp"
#include "tables/static_map.hpp"

namespace {

using namespace assocmem;

// Not a whole number of vectors.
constexpr std::size_t count = 251;

std::vector<std::int64_t> random_numbers(std::size_t size, std::uint64_t seed) {
    std::vector<std::int64_t> numbers(size);
    Random random(seed);
    for (std::int64_t& number : numbers) number = static_cast<std::int64_t>(random.next());
    return numbers;
}

InputMatrix matrix_of(const std::vector<std::int64_t>& numbers, std::size_t width = 1) {
    return InputMatrix::contiguous(numbers.data(), Scalar::int64, numbers.size() / width, width);
}

template <class Work>
void on_three_threads(const Work& work) {
    std::vector<std::future<void>> results;
    for (int i = 0; i < 3; ++i) results.push_back(std::async(std::launch::async, work, i));
    for (auto& result : results) result.get();
}

void check_map(std::size_t width, unsigned value_bits, unsigned check_bits) {
    const auto keys = random_numbers(count, 1), strangers = random_numbers(count, 2);
    auto values = random_numbers(count * width, 3);
    for (std::int64_t& value : values) value >>= 64 - value_bits;
    const QuickDigest digest(7);
    DigestRun known, unknown;
    known.read_integers(digest, matrix_of(keys), 0, count);
    unknown.read_integers(digest, matrix_of(strangers), 0, count);
    tables::Digests digests(count);
    digests.write(0, known);
    const InputMatrix rows = matrix_of(values, width);
    const tables::ValueCoding coding(Scalar::int64, tables::ranges_of(rows), check_bits);
    const tables::StaticMap map(tables::solve(std::move(digests), rows, coding), coding, 7);

    on_three_threads([&](int) {
        std::array<bool, count> found{};
        std::vector<std::int64_t> out(values.size());
        map.look_up(known, found.data(), out.data(), nullptr);
        require(out == values && std::ranges::min(found), "a batch has the stored values");
        map.look_up(unknown, found.data(), out.data(), nullptr);
        require(!std::ranges::max(found), "unknown keys fail their check");
        for (std::size_t i = 0; i < count; ++i) {
            std::uint64_t bits = 0;
            require(map.look_up(digest(keys[i], keys[i] < 0), bits) &&
                        static_cast<std::int64_t>(bits) == values[i * width],
                    "a lone key has the stored value");
        }
    });
}

void check_filter(std::size_t active, std::size_t blocks) {
    const auto hash = std::make_shared<BlockHash>(512 * 10 * blocks, active, blocks, 7);
    BloomFilter filter(hash);
    on_three_threads([&](int seed) {
        const auto keys = random_numbers(count, seed);
        filter.add({matrix_of(keys), Keys::Form::integers});
    });
    filter.add_digest(filter.digest_of(std::uint64_t{5}, false));

    std::vector<std::int64_t> keys{5};
    for (int seed = 0; seed < 4; ++seed) {
        std::ranges::copy(random_numbers(count, seed), std::back_inserter(keys));
    }
    const Keys batch{matrix_of(keys), Keys::Form::integers};
    std::vector<Entry> entries(keys.size() * active);
    hash->encode(batch, 0, keys.size(), entries.data());
    std::vector<std::uint64_t> words(filter.words()), expected(filter.words());
    for (const Entry entry : std::span(entries).first((1 + 3 * count) * active)) {
        expected[row_of(entry) / 64] |= std::uint64_t{1} << row_of(entry) % 64;
    }
    filter.copy_words(words);
    require(words == expected, "the kernels set the rows of the hash");

    on_three_threads([&](int) {
        std::array<bool, 1 + 4 * count> found{};
        std::array<double, 1 + 4 * count> shares{};
        filter.contains(batch, found.data());
        filter.score(batch, shares.data());
        for (std::size_t i = 0; i < keys.size(); ++i) {
            const bool alone = filter.has_digest(
                filter.digest_of(static_cast<std::uint64_t>(keys[i]), keys[i] < 0));
            require(found[i] == (shares[i] == 1) && alone == found[i],
                    "the kernels test those rows");
        }
    });
}

void check_tables() {
    check_map(1, 10, 32);
    check_map(1, 64, 64);
    check_map(5, 27, 40);
    check_filter(6, 1);
    check_filter(24, 3);
}

const Check check{check_tables};

}  // namespace
