#include "vectors/vector_memory.hpp"

#include <numeric>
#include <optional>
#include <stdexcept>

#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"
#include "vectors/search.hpp"

namespace assocmem::vectors {
namespace {

// A chunk of rotated vectors stays in the second-level cache while it is centred and coded.
constexpr std::size_t chunk_floats = std::size_t{1} << 16, task_floats = std::size_t{1} << 13;
constexpr std::size_t first_centre_samples = 1024;

// Whole groups of 16 rows, which the rotation is fastest on.
std::size_t rows_in(std::size_t floats, std::size_t dim) {
    return round_up(ceil_div(floats, dim), 16);
}

// Coding leaves the memory bus idle, and reading the next chunk would wait for it.
void prefetch_row(const InputMatrix& matrix, std::size_t row) {
    if (matrix.column_stride > std::ptrdiff_t{sizeof(double)}) return;
    const std::byte *first = matrix.address(row, 0),
                    *last = matrix.address(row, matrix.columns - 1);
    for (std::ptrdiff_t at = 0; at < last - first; at += cache_line) prefetch_line(first + at);
}

}  // namespace

VectorMemory::VectorMemory(const Options& options)
    : options_(options), coder_(options), rows_(coder_.format()), for_one_(coder_.format(), 1) {}

VectorMemory::Workspace::Workspace(const Format& format, std::size_t rows)
    : grain(rows_in(task_floats, format.dim)),
      run(rows_in(chunk_floats, format.dim)),
      chunk(std::min(rows, run * num_threads())),
      batch(format, rows),
      rotated(chunk * format.dim),
      rounded(ceil_div(chunk, grain) * format.dim) {}

std::size_t VectorMemory::size() const {
    const std::shared_lock lock(lock_);
    return rows_.size();
}

std::size_t VectorMemory::nbytes() const {
    const std::shared_lock lock(lock_);
    return rows_.nbytes() + centres_.nbytes();
}

Labels VectorMemory::ids() const {
    const std::shared_lock lock(lock_);
    return rows_.ids();
}

bool VectorMemory::contains(Label id) const {
    const std::shared_lock lock(lock_);
    return rows_.find(id) != nowhere;
}

void VectorMemory::contains(const Labels& ids, bool* out) const {
    const std::shared_lock lock(lock_);
    for (const Location location : rows_.find(ids)) *out++ = location != nowhere;
}

Buffer<Location> VectorMemory::locate(const Labels& ids, const char* name) const {
    Buffer<Location> locations = rows_.find(ids);
    const auto missing =
        static_cast<std::size_t>(std::ranges::find(locations, nowhere) - locations.begin());
    if (missing < ids.size())
        throw NotFound(name + (" holds " + ids[missing].quoted()) + ", which is not in the memory");
    return locations;
}

// The mean of rows from all over the first batch, which may be sorted.
Centre VectorMemory::first_centre(const InputMatrix& vectors) const {
    const std::size_t dim = coder_.format().dim;
    if (!options_.centred) return {Buffer<float>(dim, 0), 0};
    const std::size_t count = std::min(first_centre_samples, vectors.rows);
    Buffer<float> samples(count * dim);
    for (std::size_t index = 0; index < count; ++index) {
        const std::size_t row = index * vectors.rows / count;
        coder_.read(vectors, row, row + 1, "vectors", &samples[index * dim]);
    }
    return centre_of(samples.data(), count, dim);
}

void VectorMemory::encode(const InputMatrix& vectors, Workspace& space) {
    const std::size_t dim = coder_.format().dim, grain = space.grain, run = space.run,
                      chunk = space.chunk;
    Buffer<float>& rotated = space.rotated;
    Batch& batch = space.batch;
    const bool is_first = centres_.size() == 0;
    if (is_first) centres_.add(first_centre(vectors));
    for (std::size_t first = 0; first < vectors.rows; first += chunk) {
        const std::size_t count = std::min(chunk, vectors.rows - first);
        parallel_for(count, grain, [&](std::size_t begin, std::size_t end) {
            coder_.read(vectors, first + begin, first + end, "vectors", &rotated[begin * dim]);
        });
        const auto chosen = std::span(batch.centres).subspan(first, count);
        if (!options_.centred) std::ranges::fill(chosen, 0);
        // Runs of a fixed length, so that the centres do not depend on the number of threads.
        for (std::size_t at = 0; options_.centred && at < count; at += run) {
            centres_.assign(&rotated[at * dim], chosen.subspan(at, std::min(run, count - at)),
                            rows_.size() + first + at, is_first);
        }
        parallel_for(count, grain, [&](std::size_t begin, std::size_t end) {
            std::int16_t* work = &space.rounded[begin / grain * dim];
            for (std::size_t row = begin; row < end; ++row) {
                if (first + chunk + row < vectors.rows) prefetch_row(vectors, first + chunk + row);
                coder_.encode(&rotated[row * dim], centres_[chosen[row]], work, batch[first + row]);
            }
        });
    }
}

void VectorMemory::store(const Labels& ids, const InputMatrix& vectors) {
    coder_.require_width(vectors, "vectors");
    if (ids.size() != vectors.rows) {
        throw std::invalid_argument("vectors must have one row for each of the " +
                                    std::to_string(ids.size()) + " ids, got " +
                                    std::to_string(vectors.rows));
    }
    if (ids.size() == 0) return;
    std::optional<Workspace> for_many;
    Workspace& space = ids.size() == 1 ? for_one_ : for_many.emplace(coder_.format(), ids.size());
    const std::unique_lock lock(lock_);
    // A batch of one task is checked whole, and cannot be interrupted, before it moves a centre.
    std::optional<Centres> before;
    if (ids.size() > space.grain) before = centres_;
    try {
        encode(vectors, space);
        rows_.put(ids, space.batch, centres_.size());
    } catch (...) {
        if (before) centres_ = std::move(*before);
        drop_empty_segments();
        throw;
    }
    drop_empty_segments();
}

void VectorMemory::remove(const Labels& ids) {
    const std::unique_lock lock(lock_);
    locate(ids, "ids");
    rows_.remove(ids);
    drop_empty_segments();
}

// Leaves one segment, with rows, for each centre.
void VectorMemory::drop_empty_segments() {
    const std::vector<Segment>& segments = rows_.pages().segments();
    for (std::size_t index = std::max(centres_.size(), segments.size()); index-- > 0;) {
        if (index < segments.size() && segments[index].count > 0) continue;
        rows_.erase_segment(index);
        if (index < centres_.size()) centres_.erase(index);
    }
}

void VectorMemory::merge(const VectorMemory& other) {
    if (options_ != other.options_) {
        throw std::invalid_argument("other must have the same dim, bits, metric, seed and center");
    }
    if (&other == this) return;
    // One lock at a time, or two memories that merge each other would wait for ever.
    std::shared_lock reading(other.lock_);
    const Centres centres = other.centres_;
    const Labels ids = other.rows_.ids();
    const Pages& pages = other.rows_.pages();
    Batch batch(coder_.format(), ids.size());
    std::size_t index = 0;
    pages.for_each([&](Location location) {
        batch.centres[index] = pages.segment_of(location);
        copy_row(batch.format, pages.row(location), batch[index++]);
    });
    reading.unlock();

    const std::unique_lock lock(lock_);
    try {
        Buffer<std::uint32_t> places(centres.size());
        for (index = 0; index < centres.size(); ++index)
            places[index] = centres_.find_or_add(centres[index]);
        for (std::uint32_t& centre : batch.centres) centre = places[centre];
        rows_.put(ids, batch, centres_.size());
    } catch (...) {
        drop_empty_segments();
        throw;
    }
    drop_empty_segments();
}

Matches VectorMemory::recall(const InputMatrix& queries, std::size_t k, const Labels* among) const {
    coder_.require_width(queries, "queries");
    const std::shared_lock lock(lock_);
    const Search search(coder_, centres_, rows_, k,
                        among != nullptr ? std::optional(locate(*among, "among")) : std::nullopt);
    const Buffer<Match> found = search.run(queries);
    Matches matches{search.k(), {}, Buffer<float>(found.size()), rows_.has_text()};
    matches.ids.numbers().reserve(found.size());
    for (std::size_t index = 0; index < found.size(); ++index) {
        matches.ids.push_back(rows_.id(found[index].location));
        matches.scores[index] = reported_score(options_.metric, found[index].score);
    }
    return matches;
}

void VectorMemory::score(const InputMatrix& queries, const Labels& ids, float* out) const {
    coder_.require_width(queries, "queries");
    const std::shared_lock lock(lock_);
    const Buffer<Location> locations = locate(ids, "ids");
    const Format& format = coder_.format();
    const Pages& pages = rows_.pages();
    const std::size_t grain = grain_for((ids.size() + 32) * format.dim / 16);
    parallel_for(queries.rows, grain, [&](std::size_t begin, std::size_t end) {
        Buffer<float> rotated(format.dim);
        for (std::size_t row = begin; row < end; ++row) {
            coder_.read(queries, row, row + 1, "queries", rotated.data());
            std::vector<std::optional<Query>> prepared(centres_.size());
            for (std::size_t index = 0; index < ids.size(); ++index) {
                if (index + rows_ahead < ids.size()) pages.prefetch(locations[index + rows_ahead]);
                const std::size_t segment = pages.segment_of(locations[index]);
                std::optional<Query>& query = prepared[segment];
                if (!query) query.emplace(format, rotated.data(), centres_[segment]);
                out[row * ids.size() + index] =
                    reported_score(format.metric, query->score(pages.row(locations[index])));
            }
        }
    });
}

void VectorMemory::reconstruct(const Labels& ids, float* out) const {
    const std::shared_lock lock(lock_);
    const Buffer<Location> locations = locate(ids, "ids");
    const std::size_t dim = coder_.format().dim;
    const Pages& pages = rows_.pages();
    parallel_for(ids.size(), rows_in(task_floats, dim), [&](std::size_t begin, std::size_t end) {
        Buffer<float> rotated((end - begin) * dim);
        for (std::size_t index = begin; index < end; ++index) {
            coder_.decode(pages.row(locations[index]), centres_[pages.segment_of(locations[index])],
                          &rotated[(index - begin) * dim]);
        }
        coder_.write(rotated.data(), end - begin, out + begin * options_.dim);
    });
}

}  // namespace assocmem::vectors
