#include "vectors/pages.hpp"

#include <stdexcept>

namespace assocmem::vectors {
namespace {

// A new slab adds at least this share of the pages.
constexpr std::size_t pages_per_spare = 256;

}  // namespace

std::size_t Pages::nbytes() const {
    const std::size_t row_bytes =
        4 * format_.coarse_words + format_.fine_bytes + sizeof *Page{}.ids;
    std::size_t indices = free_pages_.capacity();
    for (const Segment& segment : segments_) indices += segment.pages.capacity();
    return pages_.size() * page_rows * row_bytes + pages_.capacity() * sizeof(Page) +
           indices * sizeof(std::uint32_t) + slabs_.capacity() * sizeof(Slab);
}

void Pages::reserve(std::span<const std::size_t> added, std::size_t fresh) {
    segments_.resize(std::max(segments_.size(), added.size()));
    std::size_t wanted = 0;
    for (std::size_t index = 0; index < added.size(); ++index) {
        Segment& segment = segments_[index];
        const std::size_t more =
            ceil_div(segment.count + added[index], page_rows) - segment.pages.size();
        make_room(segment.pages, more);
        wanted += more;
    }
    const std::size_t used = pages_.size() - free_pages_.size();
    const std::size_t most =
        std::min(used + wanted, (size_ + fresh) / page_rows + segments_.size());
    if (most <= pages_.size()) return;
    const std::size_t rows =
        page_rows * std::max(most - pages_.size(), pages_.size() / pages_per_spare);
    if (pages_.size() * page_rows + rows > max_rows)
        throw std::length_error("a VectorMemory holds at most 2**31 vectors");
    add_slab(Storage<std::uint32_t>(rows * format_.coarse_words),
             Storage<std::uint8_t>(rows * format_.fine_bytes));
}

void Pages::add_slab(Storage<std::uint32_t> coarse, Storage<std::uint8_t> fine) {
    const std::size_t count = coarse.size() / format_.coarse_words / page_rows;
    make_room(pages_, count);
    free_pages_.reserve(pages_.capacity());
    Slab& slab = slabs_.emplace_back(
        Slab{std::move(coarse), std::move(fine), Storage<std::int64_t>(count * page_rows)});
    for (std::size_t row = 0; row < count * page_rows; row += page_rows) {
        pages_.push_back({&slab.coarse[row * format_.coarse_words],
                          &slab.fine[row * format_.fine_bytes], &slab.ids[row], 0, 0, 0});
    }
    // Pages are taken from the back, and a scan is fastest through rising addresses.
    for (std::size_t index = 1; index <= count; ++index)
        free_pages_.push_back(static_cast<std::uint32_t>(pages_.size() - index));
}

Page& Pages::open_page(std::uint32_t segment) {
    segments_[segment].pages.push_back(free_pages_.back());
    Page& opened = pages_[free_pages_.back()];
    free_pages_.pop_back();
    opened.segment = segment;
    return opened;
}

Location Pages::append(std::uint32_t segment, Row row) {
    Segment& to = segments_[segment];
    // The scan reads the whole of a page's coarse part.
    if (to.count % page_rows == 0)
        std::fill_n(open_page(segment).coarse, page_rows * format_.coarse_words, 0);
    const auto location =
        static_cast<Location>(to.pages.back() * page_rows + pages_[to.pages.back()].count++);
    copy_row(format_, row, view(location));
    ++to.count;
    ++size_;
    return location;
}

Location Pages::last_beside(Location location) const {
    const std::uint32_t last = segments_[segment_of(location)].pages.back();
    return static_cast<Location>(last * page_rows + pages_[last].count - 1);
}

void Pages::vacate(Location location) {
    const Location last = last_beside(location);
    const MutableRow freed = view(last);
    if (last != location) copy_row(format_, freed, view(location));
    for (std::size_t word = 0; word < format_.coarse_words; ++word)
        freed.coarse[word * page_rows] = 0;

    Segment& segment = segments_[segment_of(location)];
    --segment.count;
    --size_;
    if (--pages_[last / page_rows].count == 0) {
        free_pages_.push_back(segment.pages.back());
        segment.pages.pop_back();
    }
}

void Pages::erase_segment(std::size_t index) {
    if (index >= segments_.size()) return;
    segments_.erase(segments_.begin() + static_cast<std::ptrdiff_t>(index));
    for (const Segment& later : std::span(segments_).subspan(index)) {
        for (const std::uint32_t moved : later.pages) --pages_[moved].segment;
    }
}

void Pages::copy_to(Buffer<std::uint32_t>& coarse, Buffer<std::uint8_t>& fine) const {
    const std::size_t rows = (pages_.size() - free_pages_.size()) * page_rows;
    coarse.resize(rows * format_.coarse_words);
    fine.resize(rows * format_.fine_bytes);
    std::uint32_t* words = coarse.data();
    std::uint8_t* bytes = fine.data();
    for (const Segment& segment : segments_) {
        for (const std::uint32_t index : segment.pages) {
            const Page& from = pages_[index];
            words = std::copy_n(from.coarse, page_rows * format_.coarse_words, words);
            bytes = std::copy_n(from.fine, from.count * format_.fine_bytes, bytes);
            bytes = std::fill_n(bytes, (page_rows - from.count) * format_.fine_bytes, 0);
        }
    }
}

void Pages::adopt(std::span<const std::int64_t> counts, Storage<std::uint32_t> coarse,
                  Storage<std::uint8_t> fine) {
    std::size_t rows = 0;
    for (const std::int64_t count : counts) {
        if (count < 1 || static_cast<std::size_t>(count) > max_rows)
            throw std::invalid_argument("a segment's count of rows is out of range");
        rows += round_up(static_cast<std::size_t>(count), page_rows);
    }
    if (rows > max_rows || coarse.size() != rows * format_.coarse_words ||
        fine.size() != rows * format_.fine_bytes)
        throw std::invalid_argument("the codes do not match the counts of rows");
    add_slab(std::move(coarse), std::move(fine));
    for (const std::int64_t count : counts) {
        Segment& segment = segments_.emplace_back();
        segment.count = static_cast<std::size_t>(count);
        size_ += segment.count;
        for (std::size_t row = 0; row < segment.count; row += page_rows) {
            open_page(static_cast<std::uint32_t>(segments_.size() - 1)).count =
                static_cast<std::uint32_t>(std::min(page_rows, segment.count - row));
        }
    }
}

}  // namespace assocmem::vectors
