#include "text/words.hpp"

#include <array>
#include <stdexcept>

#include "hashing/xxh64.hpp"
#include "runtime/interrupt.hpp"

namespace assocmem::text {
namespace {

// In text that has been lowered.
constexpr auto letters = [] {
    std::array<bool, 256> table{};
    for (int byte = 0; byte < 256; ++byte) {
        table[byte] = (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte >= 128;
    }
    return table;
}();

bool is_letter(char byte) { return letters[static_cast<unsigned char>(byte)]; }

bool is_punctuation(char byte) {
    return std::string_view(".,;:!?()[]\"\n\r").find(byte) != std::string_view::npos;
}

// The length of the symbols that belong to the word before `rest`, as in "C++" and "F#".
std::size_t suffix_length(std::string_view rest) {
    const std::size_t length = rest.starts_with("++") ? 2 : rest.starts_with('#') ? 1 : 0;
    return length < rest.size() && is_letter(rest[length]) ? 0 : length;
}

// Of the symbol that starts `rest`, or of a terminal's colour code, which logs are full of.
std::size_t symbol_length(std::string_view rest) {
    if (!rest.starts_with("\x1b[")) return 1;
    const std::size_t end = rest.find_first_not_of("0123456789;", 2);
    return end != std::string_view::npos && rest[end] == 'm' ? end + 1 : 1;
}

std::uint64_t hash_of(std::string_view word) { return xxh64(std::as_bytes(std::span(word)), 0); }

}  // namespace

Words::Words(std::span<const std::string_view> texts) {
    std::string lower;
    for (const std::string_view text : texts) {
        if (asks_.size() % 1024 == 1023) poll_interrupt();
        lower = text;
        for (char& byte : lower)
            byte = static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte + 32 : byte);
        split(lower);
        text_starts_.push_back(tokens_.size());
        asks_.push_back(text.find('?') != std::string_view::npos);
    }
}

void Words::split(std::string_view text) {
    for (std::size_t place = 0; place < text.size();) {
        const std::size_t start = place;
        while (place < text.size() && is_letter(text[place])) ++place;
        if (place == start) {
            const bool follows_word = tokens_.size() > text_starts_.back();
            if (follows_word && is_punctuation(text[place])) tokens_.back().ends_clause = 1;
            place += symbol_length(text.substr(place));
            continue;
        }
        place += suffix_length(text.substr(place));
        tokens_.push_back({intern(text.substr(start, place - start)), 0});
        const bool is_initial = place == start + 1 && text.substr(place).starts_with('.');
        place += is_initial || text.substr(place).starts_with(' ');
    }
}

std::uint32_t Words::intern(std::string_view name) {
    const auto hash = static_cast<std::uint32_t>(hash_of(name));
    const graph::Id known = table_.find(hash, [&](graph::Id index) { return word(index) == name; });
    if (known != graph::none) return known;
    const auto index = static_cast<std::uint32_t>(num_words());
    table_.reserve(index + 1);
    table_.insert(hash, index);
    letters_ += name;
    word_starts_.push_back(letters_.size());
    return index;
}

void Words::set_stems(std::span<const std::string_view> stems,
                      std::span<const std::uint8_t> is_stop) {
    if (stems.size() != num_words() || is_stop.size() != num_words()) {
        throw std::invalid_argument("expected one stem and one flag for each word");
    }
    labels_.clear();
    for (const std::string_view stem : stems) labels_.push_back(hashed_label(hash_of(stem)));
    is_stop_.assign(is_stop.begin(), is_stop.end());
}

void Words::read_terms(std::size_t text, std::vector<Term>& terms) const {
    if (labels_.size() != num_words()) throw std::logic_error("the words have no stems yet");
    const auto tokens =
        std::span(tokens_).subspan(text_starts_[text], text_starts_[text + 1] - text_starts_[text]);
    terms.clear();
    for (const bool keeps_all : {false, true}) {
        for (const Token token : tokens) {
            const Boundary after = token.ends_clause ? Boundary::punctuation : Boundary::space;
            if (keeps_all || !is_stop_[token.word]) {
                terms.push_back({labels_[token.word], token.word, after});
            } else if (!terms.empty()) {
                terms.back().after = std::max({terms.back().after, Boundary::stop_word, after});
            }
        }
        if (terms.empty()) continue;
        terms.back().after = Boundary::punctuation;
        return;
    }
}

}  // namespace assocmem::text
