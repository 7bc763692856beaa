// The codes of a batch of keys, as a matrix B. The update rule and the solver know dense and
// sparse codes only through this interface.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "hashing/hash.hpp"
#include "kernels/bit_rows.hpp"
#include "kernels/column_range.hpp"

namespace assocmem {

// Weights are padded with zero rows to a whole number of 64-bit words of a dense code.
constexpr std::size_t padded_rows(std::size_t size) { return round_up(size, 64); }

template <class T>
class Codes {
  public:
    virtual ~Codes() = default;

    // Makes the keys [begin, end) the rows 0, 1, ... of B.
    virtual void encode(const Keys& keys, std::size_t begin, std::size_t end) = 0;

    // Makes codes from a `CodeList` the rows of B. They must outlast their use.
    virtual void assign(std::span<const std::uint64_t> words) = 0;

    // values += B[begin:end] weights
    virtual void recall(std::size_t begin, std::size_t end, const T* weights, ColumnRange columns,
                        T* values) const = 0;

    // The same for all columns, rounded as codes for `Use::once` would round it.
    virtual void recall_as_once(std::size_t begin, std::size_t end, const T* weights,
                                T* values) const = 0;

    // weights += B[begin:end]' steps
    virtual void add_transposed(std::size_t begin, std::size_t end, const T* steps,
                                ColumnRange columns, T* weights) const = 0;

    // Whether a key's sum is added in another order when it is in a batch of another length.
    virtual bool rounds_by_batch() const { return false; }

    // How many pairs are best stored at once. Above 1, that needs `overlaps`.
    virtual std::size_t run_length() const { return 1; }

    // Writes at least the lower triangle of the square B[begin:end] B[begin:end]'.
    virtual void overlaps(std::size_t /*begin*/, std::size_t /*end*/, std::int32_t* /*out*/) const {
    }

    // Writes B[begin:end] B[:end]'. Needs codes for `Use::once`.
    virtual void gram_rows(std::size_t begin, std::size_t end, std::int32_t* out) const = 0;

    // If the codes use few of the rows, numbers those 0, 1, ... and returns their old numbers.
    virtual std::optional<Buffer<std::uint32_t>> drop_unused_rows() { return std::nullopt; }

    // A code and its negative have the same fingerprint, and opposite first signs.
    struct Signature {
        std::uint64_t fingerprint;
        bool starts_negative;
    };
    virtual Signature signature(std::size_t key) const = 0;
};

// Whether B is used once, or many times by the solver, which repays a slower layout.
enum class Use { once, repeatedly };

// Codes for values of `width` columns.
template <class T>
std::unique_ptr<Codes<T>> dense_codes(const DenseHash& hash, std::size_t width);
template <class T>
std::unique_ptr<Codes<T>> sparse_codes(const SparseHash& hash, std::size_t width, Use use);

}  // namespace assocmem
