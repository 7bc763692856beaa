#include <algorithm>
#include <vector>

#include "kernels/overlap_kernels.hpp"
#include "kernels/sum_kernels.hpp"
#include "memory/codes.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// Whole cache lines of the codes, enough of them to be worth a thread.
std::size_t word_grain(std::size_t keys, std::size_t width) {
    return 8 * grain_for(4 * (keys + 4) * (width + 4));
}

// Calls body(index) on the entries of `rows` rows that lie in `columns`.
template <class Body>
void for_each_entry(std::size_t rows, ColumnRange columns, const Body& body) {
    for (std::size_t start = 0; start < rows * columns.width; start += columns.width) {
        for (std::size_t i = start + columns.begin; i < start + columns.end; ++i) body(i);
    }
}

// One bit for each entry of a code.
template <class T>
class DenseCodes final : public Codes<T> {
  public:
    DenseCodes(const DenseHash& hash, std::size_t width)
        : hash_(hash), words_(hash.words()), width_(width) {}

    void encode(const Keys& keys, std::size_t begin, std::size_t end) override {
        encoded_.resize((end - begin) * words_ + BitRows::overread);
        std::fill(encoded_.end() - BitRows::overread, encoded_.end(), 0);
        parallel_for(end - begin, hash_.grain(keys), [&](std::size_t from, std::size_t to) {
            hash_.encode(keys, begin + from, begin + to, &encoded_[from * words_]);
        });
        bits_ = encoded_.data();
    }

    void assign(std::span<const std::uint64_t> words) override { bits_ = words.data(); }

    void recall(std::size_t begin, std::size_t end, const T* weights, ColumnRange columns,
                T* values) const override {
        if (end - begin > key_block) {
            return parallel_for(end - begin, key_block, [&](std::size_t from, std::size_t to) {
                recall(begin + from, begin + to, weights, columns, values + from * width_);
            });
        }
        // Too few keys to share out, so share out the rows, and add the parts in a fixed order.
        const std::size_t grain =
            std::max(word_grain(end - begin, width_), ceil_div(words_, most_parts));
        const std::size_t length = (end - begin) * width_;
        Buffer<T> parts((ceil_div(words_, grain) - 1) * length);
        parallel_for(words_, grain, [&](std::size_t from, std::size_t to) {
            T* part = from == 0 ? values : &parts[(from / grain - 1) * length];
            if (from > 0) for_each_entry(end - begin, columns, [=](std::size_t i) { part[i] = 0; });
            for (; from < to; from += cached_words) {
                sums_.dense_recall(rows(begin, end, from, std::min(to, from + cached_words)),
                                   weights + 64 * from * width_, columns, part);
            }
        });
        for (std::size_t start = 0; start < parts.size(); start += length) {
            for_each_entry(end - begin, columns,
                           [&](std::size_t i) { values[i] += parts[start + i]; });
        }
    }

    void recall_as_once(std::size_t begin, std::size_t end, const T* weights,
                        T* values) const override {
        recall(begin, end, weights, {width_}, values);
    }

    void add_transposed(std::size_t begin, std::size_t end, const T* steps, ColumnRange columns,
                        T* weights) const override {
        const std::size_t grain = word_grain(end - begin, width_);
        parallel_for(words_, grain, [&](std::size_t from, std::size_t to) {
            sums_.dense_transposed(rows(begin, end, from, to), steps, columns,
                                   weights + 64 * from * width_);
        });
        T* padding = weights + hash_.size() * width_;
        for_each_entry(64 * words_ - hash_.size(), columns, [=](std::size_t i) { padding[i] = 0; });
    }

    bool rounds_by_batch() const override { return true; }

    // Overlaps cost more with the length of a run, and tables less.
    std::size_t run_length() const override {
        if (width_ <= 2) return 1;
        return width_ <= 4 ? 32 : width_ < 128 || words_ < 64 ? 128 : 256;
    }

    void overlaps(std::size_t begin, std::size_t end, std::int32_t* out) const override {
        constexpr std::size_t stripe = 16;
        const std::size_t count = end - begin;
        const std::size_t grain = stripe * grain_for(2 * count * words_);
        parallel_for(count, grain, [&](std::size_t from, std::size_t to) {
            for (; from < to; from += stripe) {
                kernels<OverlapKernels>().overlaps(
                    rows(begin + from, end, 0, words_),
                    rows(begin + from, begin + std::min(to, from + stripe), 0, words_),
                    hash_.size(), out + from * count + from, count);
            }
        });
    }

    void gram_rows(std::size_t begin, std::size_t end, std::int32_t* out) const override {
        parallel_for(end, 64, [&](std::size_t from, std::size_t to) {
            kernels<OverlapKernels>().overlaps(rows(begin, end, 0, words_),
                                               rows(from, to, 0, words_), hash_.size(), out + from,
                                               end);
        });
    }

    typename Codes<T>::Signature signature(std::size_t key) const override {
        std::vector code(&bits_[key * words_], &bits_[(key + 1) * words_]);
        const bool negative = (code[0] & 1) == 0;
        for (std::uint64_t& word : code) word = negative ? ~word : word;
        code.back() <<= 64 * words_ - hash_.size();
        return {xxh64(std::as_bytes(std::span(code)), 0), negative};
    }

  private:
    static constexpr std::size_t key_block = 256, most_parts = 4, cached_words = 32;

    BitRows rows(std::size_t begin, std::size_t end, std::size_t from, std::size_t to) const {
        return {&bits_[begin * words_ + from], end - begin, to - from, words_};
    }

    const DenseHash& hash_;
    const Sums<T>& sums_ = kernels<SumKernels>();
    std::size_t words_, width_;
    Buffer<std::uint64_t> encoded_;
    const std::uint64_t* bits_ = nullptr;
};

}  // namespace

template <class T>
std::unique_ptr<Codes<T>> dense_codes(const DenseHash& hash, std::size_t width) {
    return std::make_unique<DenseCodes<T>>(hash, width);
}

template std::unique_ptr<Codes<float>> dense_codes(const DenseHash&, std::size_t);
template std::unique_ptr<Codes<double>> dense_codes(const DenseHash&, std::size_t);

}  // namespace assocmem
