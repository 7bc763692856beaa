// Where rows live. The rows of one centre are a segment: a list of pages, all full but the last.
// Pages are cut from slabs that never move, so growth copies nothing and leaves little room unused,
// and the slab of a mapped file stays shared while rows are added.
#pragma once

#include <span>
#include <vector>

#include "runtime/prefetch.hpp"
#include "runtime/storage.hpp"
#include "vectors/format.hpp"

namespace assocmem::vectors {

// page * page_rows + the row's place in its page
using Location = std::uint32_t;
inline constexpr Location nowhere = ~Location{0};

// How far ahead a loop over scattered rows prefetches.
inline constexpr std::size_t rows_ahead = 4;

struct Page {
    std::uint32_t* coarse;
    std::uint8_t* fine;
    std::int64_t* ids;
    std::uint64_t text_ids;  // the rows whose entry in `ids` stands for a text
    std::uint32_t segment, count;
};

struct Segment {
    std::vector<std::uint32_t> pages;
    std::size_t count = 0;
};

class Pages {
  public:
    static constexpr std::size_t max_rows = std::size_t{1} << 31;

    explicit Pages(const Format& format) : format_(format) {}

    std::size_t size() const { return size_; }
    std::size_t page_count() const { return pages_.size(); }
    std::size_t nbytes() const;
    const std::vector<Segment>& segments() const { return segments_; }

    const Page& page(std::size_t index) const { return pages_[index]; }
    Page& page(std::size_t index) { return pages_[index]; }
    std::uint32_t segment_of(Location location) const { return page(location / page_rows).segment; }

    Row row(Location location) const { return view(location); }

    void prefetch_fine(Location location) const {
        const std::uint8_t* fine = row(location).fine;
        for (std::size_t at = 0; at < format_.fine_bytes; at += cache_line)
            prefetch_line(fine + at);
        prefetch_line(fine + format_.fine_bytes - 1);
    }
    void prefetch(Location location) const {
        const std::uint32_t* coarse = row(location).coarse;
        for (std::size_t word = 0; word < format_.coarse_words; ++word)
            prefetch_line(coarse + word * page_rows);
        prefetch_fine(location);
    }

    // Calls visit(location) on every row, segment by segment.
    template <class Visit>
    void for_each(const Visit& visit) const {
        for (const Segment& segment : segments_) {
            for (const std::uint32_t index : segment.pages) {
                for (std::uint32_t row = 0; row < pages_[index].count; ++row)
                    visit(static_cast<Location>(index * page_rows + row));
            }
        }
    }

    // After this, `append` cannot fail for added[s] rows in each segment s, nor can `vacate`.
    // Of those rows at most `fresh` add to the size, and each other one follows a `vacate`.
    void reserve(std::span<const std::size_t> added, std::size_t fresh);

    Location append(std::uint32_t segment, Row row);

    // The row that `vacate` would move to `location`, which may be that row itself.
    Location last_beside(Location location) const;
    void vacate(Location location);

    // The segment must be empty. Later ones move down.
    void erase_segment(std::size_t index);

    // The pages of each segment in turn, and back, into an object that has none. Ids are left out.
    void copy_to(Buffer<std::uint32_t>& coarse, Buffer<std::uint8_t>& fine) const;
    void adopt(std::span<const std::int64_t> counts, Storage<std::uint32_t> coarse,
               Storage<std::uint8_t> fine);

  private:
    struct Slab {
        Storage<std::uint32_t> coarse;
        Storage<std::uint8_t> fine;
        Storage<std::int64_t> ids;
    };

    MutableRow view(Location location) const {
        const Page& in = pages_[location / page_rows];
        const std::size_t row = location % page_rows;
        return {in.coarse + row, page_rows, in.fine + row * format_.fine_bytes};
    }
    void add_slab(Storage<std::uint32_t> coarse, Storage<std::uint8_t> fine);
    Page& open_page(std::uint32_t segment);

    Format format_;
    std::vector<Slab> slabs_;
    std::vector<Page> pages_;
    std::vector<std::uint32_t> free_pages_;
    std::vector<Segment> segments_;
    std::size_t size_ = 0;
};

// Lets `extra` more items be pushed without an allocation, at a constant cost for each.
template <class T>
void make_room(std::vector<T>& items, std::size_t extra) {
    if (items.size() + extra > items.capacity())
        items.reserve(std::max(items.size() + extra, items.capacity() + items.capacity() / 4));
}

}  // namespace assocmem::vectors
