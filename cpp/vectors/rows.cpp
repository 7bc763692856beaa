#include "vectors/rows.hpp"

#include <array>
#include <stdexcept>

#include "hashing/xxh64.hpp"
#include "runtime/random.hpp"

namespace assocmem::vectors {
namespace {

// The table's load, in percent: after it has grown, and at most.
constexpr std::size_t min_load = 62, max_load = 85;
constexpr std::size_t lookahead = 16;

}  // namespace

std::size_t Rows::nbytes() const {
    std::size_t bytes = pages_.nbytes() + 4 * (slots_.size() + free_texts_.capacity()) +
                        texts_.capacity() * sizeof(std::string);
    for (const std::string& text : texts_)
        bytes += text.capacity() > std::string().capacity() ? text.capacity() + 1 : 0;
    return bytes;
}

std::uint64_t Rows::hash_of(Label id) {
    if (id.is_text()) return xxh64(std::as_bytes(std::span(id.text())), 0);
    return Random::mix(static_cast<std::uint64_t>(id.number()));
}

std::size_t Rows::home(std::uint64_t hash) const { return multiply_high(hash, slots_.size()); }

// Calls visit(index, hash) on each id, after its slot has had time to arrive.
template <class Visit>
void Rows::for_hashes(const Labels& ids, const Visit& visit) const {
    std::array<std::uint64_t, lookahead> hashes{};
    for (std::size_t first = 0; first < ids.size(); first += lookahead) {
        const std::size_t count = std::min(lookahead, ids.size() - first);
        for (std::size_t i = 0; i < count; ++i) {
            hashes[i] = hash_of(ids[first + i]);
            __builtin_prefetch(&slots_[home(hashes[i])]);
        }
        for (std::size_t i = 0; i < count; ++i) visit(first + i, hashes[i]);
    }
}

Labels Rows::ids() const {
    Labels all;
    all.numbers().reserve(size());
    pages_.for_each([&](Location location) { all.push_back(id(location)); });
    return all;
}

Location Rows::find(Label wanted, std::uint64_t hash) const {
    for (std::size_t slot = home(hash); slots_[slot] != nowhere; slot = next(slot)) {
        const Location location = slots_[slot] ^ tag(hash);
        if (location <= location_bits_ && id(location) == wanted) return location;
    }
    return nowhere;
}

Buffer<Location> Rows::find(const Labels& ids) const {
    Buffer<Location> found(ids.size());
    for_hashes(
        ids, [&](std::size_t index, std::uint64_t hash) { found[index] = find(ids[index], hash); });
    return found;
}

std::size_t Rows::slot_of(Location location, std::uint64_t hash) const {
    std::size_t slot = home(hash);
    while (slots_[slot] != (location | tag(hash))) slot = next(slot);
    return slot;
}

void Rows::reserve_slots(std::size_t count) {
    // No location is all ones, so no entry looks empty.
    const std::size_t locations = pages_.page_count() * page_rows;
    if (count * 100 <= slots_.size() * max_load && locations <= location_bits_) return;
    slots_ = Buffer<std::uint32_t>(std::max(count * 100 / min_load + 1, slots_.size()), nowhere);
    location_bits_ = static_cast<std::uint32_t>(
        std::min<std::size_t>(std::bit_ceil(2 * locations) - 1, nowhere));
    pages_.for_each([&](Location location) { insert_slot(location, hash_of(id(location))); });
}

void Rows::insert_slot(Location location, std::uint64_t hash) {
    std::size_t slot = home(hash);
    while (slots_[slot] != nowhere) slot = next(slot);
    slots_[slot] = location | tag(hash);
}

// Backward shift: later entries move into the hole, unless that would put them before their home.
void Rows::erase_slot(std::size_t hole) {
    const auto distance = [&](std::size_t from, std::size_t to) {
        return to - from + (to < from ? slots_.size() : 0);
    };
    for (std::size_t slot = next(hole); slots_[slot] != nowhere; slot = next(slot)) {
        const std::size_t start = home(hash_of(id(slots_[slot] & location_bits_)));
        const bool moves = distance(start, slot) >= distance(hole, slot);
        slots_[hole] = slots_[slot];
        hole = moves ? slot : hole;
    }
    slots_[hole] = nowhere;
}

void Rows::write_id(Location location, std::int64_t number, bool is_text) {
    Page& page = pages_.page(location / page_rows);
    const std::uint64_t bit = std::uint64_t{1} << location % page_rows;
    page.ids[location % page_rows] = number;
    page.text_ids = is_text ? page.text_ids | bit : page.text_ids & ~bit;
}

// `text` is a copy of the id's, if it has one.
void Rows::name(Location location, Label id, std::string text) {
    if (!id.is_text()) return write_id(location, id.number(), false);
    if (free_texts_.empty()) {
        free_texts_.push_back(static_cast<std::uint32_t>(texts_.size()));
        texts_.emplace_back();
    }
    texts_[free_texts_.back()] = std::move(text);
    write_id(location, free_texts_.back(), true);
    free_texts_.pop_back();
}

void Rows::remove(Location location, std::uint64_t hash) {
    const auto number = [&](Location at) {
        return pages_.page(at / page_rows).ids[at % page_rows];
    };
    erase_slot(slot_of(location, hash));
    if (id(location).is_text()) {
        free_texts_.push_back(static_cast<std::uint32_t>(number(location)));
        std::string().swap(texts_[free_texts_.back()]);
    }
    const Location last = pages_.last_beside(location);
    if (last != location) {
        slots_[slot_of(last, hash_of(id(last)))] ^= last ^ location;
        write_id(location, number(last), id(last).is_text());
    }
    pages_.vacate(location);
}

void Rows::remove(const Labels& ids) {
    for_hashes(ids, [&](std::size_t index, std::uint64_t hash) {
        const Location location = find(ids[index], hash);
        if (location != nowhere) remove(location, hash);
    });
}

void Rows::put(const Labels& ids, Batch& batch, std::size_t segment_count) {
    added_.assign(segment_count, 0);
    for (const std::uint32_t segment : batch.centres) ++added_[segment];
    std::size_t fresh = ids.size();
    if (size() > 0 && ids.size() > 1)
        fresh = static_cast<std::size_t>(std::ranges::count(find(ids), nowhere));

    std::vector<std::string> texts(ids.has_text() ? ids.size() : 0);
    for (std::size_t index = 0; index < texts.size(); ++index) {
        if (ids[index].is_text()) texts[index] = ids[index].text();
    }
    if (ids.has_text()) {
        make_room(texts_, std::min(ids.size(), size() + fresh - std::min(size(), texts_.size())));
        free_texts_.reserve(texts_.capacity());
    }
    pages_.reserve(added_, fresh);
    reserve_slots(size() + fresh);

    // Nothing below can fail.
    for_hashes(ids, [&](std::size_t index, std::uint64_t hash) {
        const Location old = find(ids[index], hash);
        if (old != nowhere) remove(old, hash);
        const Location location = pages_.append(batch.centres[index], batch[index]);
        name(location, ids[index], texts.empty() ? std::string() : std::move(texts[index]));
        insert_slot(location, hash);
    });
}

void Rows::adopt(std::span<const std::int64_t> counts, Storage<std::uint32_t> coarse,
                 Storage<std::uint8_t> fine, const Labels& ids) {
    pages_.adopt(counts, std::move(coarse), std::move(fine));
    if (ids.size() != size())
        throw std::invalid_argument("the ids do not match the counts of rows");
    texts_.reserve(ids.has_text() ? size() : 0);
    free_texts_.reserve(texts_.capacity());
    std::size_t index = 0;
    pages_.for_each([&](Location location) {
        const Label label = ids[index++];
        name(location, label, label.is_text() ? std::string(label.text()) : std::string());
    });
    reserve_slots(size());
    pages_.for_each([&](Location location) {
        if (find(id(location)) != location)
            throw std::invalid_argument("the id " + id(location).quoted() + " is repeated");
    });
}

}  // namespace assocmem::vectors
