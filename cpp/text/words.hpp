// Texts cut into words, and the names of the graph's nodes that they become.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/storage/index_table.hpp"
#include "runtime/random.hpp"

namespace assocmem::text {

// A text's node is named by its row, which is not negative. All others are named by a negative
// hash: of a stem, of a phrase of stems, or of a piece of metadata.
inline std::int64_t hashed_label(std::uint64_t hash) {
    return static_cast<std::int64_t>(hash | std::uint64_t{1} << 63);
}

// Extends a phrase by a term. The empty phrase is 0.
inline std::int64_t phrase_label(std::int64_t phrase, std::int64_t term) {
    return hashed_label(
        Random::mix(3 * static_cast<std::uint64_t>(phrase) + static_cast<std::uint64_t>(term)));
}

// What separates a term from the next.
enum class Boundary : std::uint8_t { space, stop_word, punctuation };

// An occurrence of a word that is indexed.
struct Term {
    std::int64_t label;
    std::uint32_t word;
    Boundary after;
};

// A batch of texts. Each distinct word is stemmed once, by the caller.
class Words {
  public:
    // Splits at ASCII spaces and symbols, and lowers ASCII letters. Other characters are taken as
    // letters, so the caller normalises them first.
    explicit Words(std::span<const std::string_view> texts);

    std::size_t num_texts() const { return asks_.size(); }
    std::size_t num_words() const { return word_starts_.size() - 1; }
    std::string_view word(std::size_t index) const {
        return {letters_.data() + word_starts_[index],
                word_starts_[index + 1] - word_starts_[index]};
    }

    // One stem and one flag for each word. Needed before `terms`.
    void set_stems(std::span<const std::string_view> stems, std::span<const std::uint8_t> is_stop);

    // Replaces `terms` by those of a text. Stop words count only in a text that has no others.
    void read_terms(std::size_t text, std::vector<Term>& terms) const;

    // Whether the text holds a question mark.
    bool asks(std::size_t text) const { return asks_[text]; }

  private:
    struct Token {
        std::uint32_t word : 31;
        std::uint32_t ends_clause : 1;
    };

    void split(std::string_view text);
    std::uint32_t intern(std::string_view word);

    std::vector<Token> tokens_;
    std::vector<std::size_t> text_starts_{0};
    std::vector<bool> asks_;
    std::string letters_;
    std::vector<std::size_t> word_starts_{0};
    graph::IndexTable table_;
    std::vector<std::int64_t> labels_;
    std::vector<std::uint8_t> is_stop_;
};

}  // namespace assocmem::text
