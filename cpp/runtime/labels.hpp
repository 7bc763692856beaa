// Ids and the names of nodes: integers or text.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/buffer.hpp"

namespace assocmem {

// A view of one name. The integer 1 and the text "1" differ.
class Label {
  public:
    Label(std::int64_t number) : number_(number) {}
    explicit Label(std::string_view text)
        : text_(text.empty() ? "" : text.data()), number_(static_cast<std::int64_t>(text.size())) {}

    bool is_text() const { return text_ != nullptr; }
    std::int64_t number() const { return number_; }
    std::string_view text() const { return {text_, static_cast<std::size_t>(number_)}; }

    bool operator==(const Label& other) const {
        if (is_text() != other.is_text()) return false;
        return is_text() ? text() == other.text() : number_ == other.number_;
    }

    // For messages, which can hold neither a zero byte nor an encoded surrogate.
    std::string quoted() const {
        if (!is_text()) return std::to_string(number_);
        std::string shown = "'";
        for (std::string_view rest = text(); !rest.empty();) {
            const bool is_surrogate =
                rest.size() >= 3 && rest[0] == '\xed' && (rest[1] & 0x20) != 0;
            shown += is_surrogate || rest[0] == 0 ? '?' : rest[0];
            rest.remove_prefix(is_surrogate ? 3 : 1);
        }
        return shown + "'";
    }

  private:
    const char* text_ = nullptr;
    std::int64_t number_;  // or the length of the text
};

// A list that owns its names.
class Labels {
  public:
    std::size_t size() const { return numbers_.size(); }
    bool has_text() const { return !lengths_.empty(); }

    // The names themselves, unless the list has text.
    Buffer<std::int64_t>& numbers() { return numbers_; }

    Label operator[](std::size_t index) const {
        if (index >= lengths_.size() || lengths_[index] == not_text) return numbers_[index];
        return Label(std::string_view(text_.data() + numbers_[index], lengths_[index]));
    }

    void push_back(Label label) {
        if (!label.is_text()) return numbers_.push_back(label.number());
        lengths_.resize(size(), not_text);
        lengths_.push_back(label.text().size());
        numbers_.push_back(static_cast<std::int64_t>(text_.size()));
        text_ += label.text();
    }

  private:
    static constexpr std::size_t not_text = std::string::npos;

    Buffer<std::int64_t> numbers_;      // or where the text starts
    std::vector<std::size_t> lengths_;  // up to the last text
    std::string text_;
};

// An id, a node or an edge that a model does not have.
struct NotFound : std::out_of_range {
    using std::out_of_range::out_of_range;
};

}  // namespace assocmem
