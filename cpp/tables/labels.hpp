// The distinct strings that are the values of a static map.
#pragma once

#include <span>

#include "hashing/quick_digest.hpp"
#include "runtime/storage.hpp"

namespace assocmem::tables {

class LabelList {
  public:
    // Label i ends at `ends[i]` in `bytes`. Throws std::invalid_argument if they do not match.
    LabelList(Storage<std::uint8_t> bytes, Storage<std::uint64_t> ends, bool is_text);

    std::size_t size() const { return ends_.size(); }
    bool is_text() const { return is_text_; }  // UTF-8, and else any bytes
    std::span<const std::uint8_t> bytes() const { return bytes_; }
    std::span<const std::uint64_t> ends() const { return ends_; }

    std::span<const std::uint8_t> operator[](std::size_t index) const {
        return {bytes_.data() + (index > 0 ? ends_[index - 1] : 0), bytes_.data() + ends_[index]};
    }

  private:
    Storage<std::uint8_t> bytes_;
    Storage<std::uint64_t> ends_;
    bool is_text_;
};

// Numbers labels in the order in which they first come.
class LabelDictionary {
  public:
    std::uint32_t index_of(std::span<const std::byte> label);

    std::span<const std::uint8_t> bytes() const { return bytes_; }
    std::span<const std::uint64_t> ends() const { return std::span(starts_).subspan(1); }

  private:
    // Linear probing. An entry is 32 bits of a label's digest above its index plus one.
    void grow();

    QuickDigest digest_{0};
    Buffer<std::uint64_t> entries_ = Buffer<std::uint64_t>(1024, 0);
    Buffer<std::uint8_t> bytes_;
    Buffer<std::uint64_t> starts_{0};
};

}  // namespace assocmem::tables
