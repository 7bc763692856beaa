#include "tables/labels.hpp"

#include <algorithm>
#include <stdexcept>

namespace assocmem::tables {

LabelList::LabelList(Storage<std::uint8_t> bytes, Storage<std::uint64_t> ends, bool is_text)
    : bytes_(std::move(bytes)), ends_(std::move(ends)), is_text_(is_text) {
    if (!std::ranges::is_sorted(ends_) || (size() > 0 ? ends_[size() - 1] : 0) != bytes_.size()) {
        throw std::invalid_argument("the ends of the labels do not match their bytes");
    }
}

std::uint32_t LabelDictionary::index_of(std::span<const std::byte> label) {
    const std::span content(reinterpret_cast<const std::uint8_t*>(label.data()), label.size());
    const std::uint64_t tag = digest_(label, KeyKind::bytes).low >> 32, mask = entries_.size() - 1;
    std::size_t at = tag & mask;
    for (; entries_[at] != 0; at = (at + 1) & mask) {
        if (entries_[at] >> 32 != tag) continue;
        const std::uint32_t index = static_cast<std::uint32_t>(entries_[at]) - 1;
        const std::uint8_t* known = bytes_.data();
        if (std::equal(content.data(), content.data() + content.size(), known + starts_[index],
                       known + starts_[index + 1])) {
            return index;
        }
    }
    const std::size_t count = starts_.size();
    if (count >> 31 != 0)
        throw std::invalid_argument("values must have under 2**31 distinct labels");
    bytes_.insert(bytes_.end(), content.begin(), content.end());
    starts_.push_back(bytes_.size());
    entries_[at] = tag << 32 | count;
    if (2 * count > entries_.size()) grow();
    return static_cast<std::uint32_t>(count - 1);
}

void LabelDictionary::grow() {
    Buffer<std::uint64_t> grown(2 * entries_.size(), 0);
    const std::size_t mask = grown.size() - 1;
    for (const std::uint64_t entry : entries_) {
        if (entry == 0) continue;
        std::size_t at = entry >> 32 & mask;
        while (grown[at] != 0) at = (at + 1) & mask;
        grown[at] = entry;
    }
    entries_ = std::move(grown);
}

}  // namespace assocmem::tables
