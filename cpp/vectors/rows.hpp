// The rows of a memory under their ids.
#pragma once

#include <string>

#include "runtime/labels.hpp"
#include "vectors/pages.hpp"

namespace assocmem::vectors {

class Rows {
  public:
    explicit Rows(const Format& format) : pages_(format) {}

    const Pages& pages() const { return pages_; }
    std::size_t size() const { return pages_.size(); }
    std::size_t nbytes() const;
    bool has_text() const { return texts_.size() > free_texts_.size(); }

    // A text stays valid until the next change.
    Label id(Location location) const {
        const Page& page = pages_.page(location / page_rows);
        const std::int64_t number = page.ids[location % page_rows];
        if ((page.text_ids >> location % page_rows & 1) == 0) return number;
        return Label(texts_[static_cast<std::size_t>(number)]);
    }
    // Those of all rows, in the order of `Pages::for_each`.
    Labels ids() const;

    // `nowhere` stands for an unknown id.
    Location find(Label id) const { return find(id, hash_of(id)); }
    Buffer<Location> find(const Labels& ids) const;

    // Adds or replaces all the rows, or throws and changes none.
    void put(const Labels& ids, Batch& batch, std::size_t segment_count);
    // Skips unknown ids.
    void remove(const Labels& ids);
    void erase_segment(std::size_t index) { pages_.erase_segment(index); }

    // Takes the result of `Pages::copy_to` and of `ids`. Throws std::invalid_argument if they
    // differ.
    void adopt(std::span<const std::int64_t> counts, Storage<std::uint32_t> coarse,
               Storage<std::uint8_t> fine, const Labels& ids);

  private:
    static std::uint64_t hash_of(Label id);
    template <class Visit>
    void for_hashes(const Labels& ids, const Visit& visit) const;

    std::size_t home(std::uint64_t hash) const;
    std::size_t next(std::size_t slot) const { return slot + 1 == slots_.size() ? 0 : slot + 1; }
    std::uint32_t tag(std::uint64_t hash) const {
        return static_cast<std::uint32_t>(hash) & ~location_bits_;
    }
    Location find(Label id, std::uint64_t hash) const;
    std::size_t slot_of(Location location, std::uint64_t hash) const;
    void reserve_slots(std::size_t count);
    void insert_slot(Location location, std::uint64_t hash);
    void erase_slot(std::size_t hole);

    void write_id(Location location, std::int64_t number, bool is_text);
    void name(Location location, Label id, std::string text);
    void remove(Location location, std::uint64_t hash);

    Pages pages_;
    // Linear probing, in four bytes a slot: a location, and in the bits that it leaves, some of its
    // id's hash. The graph's table takes two to four times as much.
    Buffer<std::uint32_t> slots_ = Buffer<std::uint32_t>(1, nowhere);
    std::uint32_t location_bits_ = 0;
    std::vector<std::string> texts_;
    std::vector<std::uint32_t> free_texts_;
    std::vector<std::size_t> added_;  // for each segment, during `put`
};

}  // namespace assocmem::vectors
