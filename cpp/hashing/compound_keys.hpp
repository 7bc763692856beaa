// The content of exact keys that have several parts.
//
// row       Each number as a float64, with 0 for -0.
// wide_row  A row with an integer that float64 rounds: the same, and then each number's 64 bits as
//           an integer, or 0 where it is not one.
// tuple     A key with a string or bytes among its parts. Each part is its KeyKind in one byte, and
//           then the 64 bits of an integer, or a length in 64 bits and that many bytes.
#pragma once

#include <optional>
#include <vector>

#include "hashing/keys.hpp"
#include "inputs/row_reader.hpp"

namespace assocmem {

// One key of any kind. The content belongs to whatever made it.
struct KeyView {
    KeyKind kind = KeyKind::natural;
    std::uint64_t integer = 0;
    std::span<const std::byte> content = {};

    template <class Visit>
    void accept(Visit&& visit) const {
        if (kind <= KeyKind::negative) {
            visit(integer, kind == KeyKind::negative);
        } else {
            visit(content, kind);
        }
    }
};

// The integer key of a float, if it is a whole number from -2^63 to 2^64 - 1.
std::optional<KeyView> whole_number(double number);

// Gives the keys that are the rows [begin, end) of a matrix, one by one.
class RowKeys {
  public:
    RowKeys(const InputMatrix& matrix, std::size_t begin, std::size_t end);

    // Valid until the next call. Throws std::invalid_argument if the row is not finite.
    KeyView next();

  private:
    const InputMatrix& matrix_;
    RowReader<double> reader_;
    std::size_t row_;
    Buffer<double> content_;
    Buffer<std::uint64_t> integers_;  // empty unless the matrix holds 64-bit integers
};

// Builds a row or a tuple, a part at a time.
class CompoundKey {
  public:
    void clear();
    void add(const KeyView& part);  // an integer, text or bytes
    void add(double finite);

    // Valid until the next change. Nothing if a fraction stands beside text or bytes.
    std::optional<KeyView> finish();

  private:
    void add_to_tuple(const KeyView& part);

    std::vector<std::uint64_t> reals_, integers_;  // the reals as their bits
    std::vector<std::byte> tuple_;
    bool has_text_ = false, has_fraction_ = false, rounded_ = false;
};

}  // namespace assocmem
