// Saving and restoring a VectorMemory.
#include <cmath>
#include <stdexcept>

#include "vectors/vector_memory.hpp"

namespace assocmem::vectors {
namespace {

constexpr std::size_t statistics_per_centre = 4;

// The limits leave room for rounding, and rule out a score that is NaN.
constexpr float max_residual = 4 * max_length, max_square = max_residual * max_residual;

void require(bool condition, const char* message) {
    if (!condition) throw std::invalid_argument(message);
}

bool all_within(std::span<const float> values, float limit) {
    return std::ranges::all_of(values, [&](float value) { return std::abs(value) <= limit; });
}

Centre restored_centre(const Contents<Storage>& contents, std::size_t index, std::size_t dim) {
    const auto mean = std::span(contents.centres).subspan(index * dim, dim),
               residuals = std::span(contents.residuals).subspan(index * dim, dim);
    const float* saved = &contents.statistics[index * statistics_per_centre];
    const Centre::Statistics statistics{saved[0], saved[1], saved[2], saved[3]};
    double squares = 0;
    for (const double entry : mean) squares += entry * entry;
    require(squares <= max_square && all_within(residuals, max_residual * (statistics.count + 1)),
            "a centre is out of range");
    for (const float count : {statistics.samples, statistics.count, statistics.seen})
        require(count >= 0 && count <= 0x1p24F, "a centre's count is out of range");
    require(std::abs(statistics.spread) <= max_square, "a centre's spread is out of range");

    Centre centre({mean.begin(), mean.end()}, 0);
    std::ranges::copy(residuals, centre.residuals.begin());
    centre.statistics = statistics;
    return centre;
}

}  // namespace

Contents<Buffer> VectorMemory::contents() const {
    const std::shared_lock lock(lock_);
    Contents<Buffer> contents;
    for (std::size_t index = 0; index < centres_.size(); ++index) {
        const auto& [mean, inverse_length, residuals, statistics] = centres_[index];
        contents.counts.push_back(static_cast<std::int64_t>(rows_.pages().segments()[index].count));
        contents.centres.insert(contents.centres.end(), mean.begin(), mean.end());
        contents.residuals.insert(contents.residuals.end(), residuals.begin(), residuals.end());
        contents.statistics.insert(contents.statistics.end(), {statistics.samples, statistics.count,
                                                               statistics.spread, statistics.seen});
    }
    contents.current = centres_.current();
    rows_.pages().copy_to(contents.coarse, contents.fine);
    contents.ids = rows_.ids();
    return contents;
}

VectorMemory::VectorMemory(const Options& options, Contents<Storage> contents)
    : VectorMemory(options) {
    const Format& format = coder_.format();
    const std::size_t count = contents.counts.size();
    require(contents.centres.size() == count * format.dim &&
                contents.residuals.size() == count * format.dim &&
                contents.statistics.size() == count * statistics_per_centre &&
                contents.current < std::max<std::size_t>(count, 1),
            "the centres do not match the counts of rows");
    for (std::size_t index = 0; index < count; ++index)
        centres_.add(restored_centre(contents, index, format.dim));
    centres_.set_current(contents.current);

    rows_.adopt(contents.counts, std::move(contents.coarse), std::move(contents.fine),
                contents.ids);
    const float max_offset = format.metric == Metric::euclidean ? max_square : max_residual;
    rows_.pages().for_each([&](Location location) {
        const Row row = rows_.pages().row(location);
        require(row.scale(format) >= 0 && row.scale(format) <= max_residual &&
                    std::abs(row.offset(format)) <= max_offset,
                "a row's scale or offset is out of range");
    });
}

}  // namespace assocmem::vectors
