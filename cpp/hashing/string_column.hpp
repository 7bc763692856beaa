// Strings or bytes in the layouts of the Arrow columnar format, read in place.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "hashing/keys.hpp"

namespace assocmem {

// One Arrow array of strings.
struct StringArray {
    enum class Layout { offsets32, offsets64, views };

    Layout layout = Layout::offsets32;
    const void* const* buffers = nullptr;  // validity, offsets or views, and then the bytes
    std::size_t offset = 0;

    // A short string stands in the view itself, after its length.
    struct View {
        static constexpr std::uint32_t most_inline = 12;
        std::uint32_t length, prefix, buffer, offset;
    };

    const std::byte* buffer(std::size_t index) const {
        return static_cast<const std::byte*>(buffers[index]);
    }

    template <class Offset>
    auto offset_reader() const {
        return [offsets = buffer(1) + offset * sizeof(Offset), data = buffer(2)](std::size_t i) {
            std::array<Offset, 2> ends;
            std::memcpy(&ends, offsets + i * sizeof(Offset), sizeof ends);
            return std::span(data + ends[0], static_cast<std::size_t>(ends[1] - ends[0]));
        };
    }

    // Calls use(string_at), with a function from a position to its bytes.
    template <class Use>
    void with_reader(const Use& use) const {
        if (layout == Layout::offsets32) return use(offset_reader<std::int32_t>());
        if (layout == Layout::offsets64) return use(offset_reader<std::int64_t>());
        use([views = buffer(1) + offset * sizeof(View), data = buffers + 2](std::size_t i) {
            const std::byte* place = views + i * sizeof(View);
            View view;
            std::memcpy(&view, place, sizeof view);
            const std::byte* start =
                view.length <= View::most_inline
                    ? place + sizeof view.length
                    : static_cast<const std::byte*>(data[view.buffer]) + view.offset;
            return std::span(start, view.length);
        });
    }
};

// A column in chunks, with no nulls.
class StringColumn {
  public:
    explicit StringColumn(KeyKind kind) : kind_(kind) {}

    std::size_t size() const { return size_; }
    KeyKind kind() const { return kind_; }

    // Adds `count` strings: the first of `strings`, or, from a dictionary, those at `indices`.
    void append(const StringArray& strings, std::size_t count, const InputMatrix& indices = {}) {
        if (count > 0) chunks_.push_back({strings, indices, size_, size_ + count});
        size_ += count;
    }

    // Calls visit(bytes, kind) on the strings [begin, end).
    template <class Visit>
    void for_each(std::size_t begin, std::size_t end, Visit&& visit) const {
        const KeyKind kind = kind_;
        for (auto chunk = std::ranges::upper_bound(chunks_, begin, {}, &Chunk::end); begin < end;
             begin = chunk++->end) {
            const std::size_t first = begin - chunk->begin;
            const std::size_t last = std::min(end, chunk->end) - chunk->begin;
            chunk->strings.with_reader([&](const auto string_at) {
                if (chunk->indices.rows == 0) {
                    for (std::size_t i = first; i < last; ++i) visit(string_at(i), kind);
                    return;
                }
                // Finding a run of strings first lets their cache misses overlap.
                std::array<std::span<const std::byte>, 64> run;
                for (std::size_t from = first; from < last; from += run.size()) {
                    std::size_t count = 0;
                    for_each_integer(chunk->indices, from, std::min(last, from + run.size()),
                                     [&](std::uint64_t i) {
                                         run[count] = string_at(i);
                                         __builtin_prefetch(run[count++].data());
                                     });
                    for (std::size_t i = 0; i < count; ++i) visit(run[i], kind);
                }
            });
        }
    }

  private:
    struct Chunk {
        StringArray strings;
        InputMatrix indices;
        std::size_t begin, end;
    };

    KeyKind kind_;
    std::vector<Chunk> chunks_;
    std::size_t size_ = 0;
};

}  // namespace assocmem
