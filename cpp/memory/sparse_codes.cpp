#include <algorithm>
#include <bit>

#include "kernels/sum_kernels.hpp"
#include "memory/codes.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/parallel.hpp"
#include "runtime/target.hpp"

namespace assocmem {
namespace {

// Four bytes for each non-zero entry of a code, in slabs. A slab holds a few consecutive entries
// of every key. Under a segmented hash it has its own range of rows, so it touches a small part of
// the weights, and threads can update different slabs without meeting.
template <class T>
class SparseCodes final : public Codes<T> {
  public:
    SparseCodes(const SparseHash& hash, std::size_t width, Use use)
        : hash_(hash),
          active_(hash.active()),
          width_(width),
          depth_(use == Use::repeatedly && hash.segmented() ? slab_depth() : active_) {}

    void encode(const Keys& keys, std::size_t begin, std::size_t end) override {
        resize(end - begin);
        parallel_for(keys_, hash_.grain(keys), [&](std::size_t from, std::size_t to) {
            Buffer<Entry> wide((to - from) * active_);
            hash_.encode(keys, begin + from, begin + to, wide.data());
            put(wide, from);
        });
    }

    void assign(std::span<const std::uint64_t> words) override {
        resize(words.size() / active_);
        put(words, 0);
    }

    void recall(std::size_t begin, std::size_t end, const T* weights, ColumnRange columns,
                T* values) const override {
        for (std::size_t first = 0; first < active_; first += depth_) {
            parallel_for(end - begin, grain_, [&](std::size_t from, std::size_t to) {
                sums_.sparse_recall(slab(first, begin + from, begin + to), weights, columns,
                                    values + from * width_);
            });
        }
    }

    void recall_as_once(std::size_t begin, std::size_t end, const T* weights,
                        T* values) const override {
        const std::size_t grain = grain_for(active_ * entry_nanoseconds());
        parallel_for(end - begin, grain, [&](std::size_t from, std::size_t to) {
            Buffer<std::uint32_t> whole((to - from) * active_ + EntryRows::lookahead, 0);
            for (std::size_t first = 0; first < active_; first += depth_) {
                const EntryRows part = slab(first, begin + from, begin + to);
                for (std::size_t key = 0; key < part.keys; ++key) {
                    for (std::size_t i = 0; i < part.active; ++i)
                        whole[key * active_ + first + i] = part.data[key * part.active + i];
                }
            }
            sums_.sparse_recall({whole.data(), to - from, active_}, weights, {width_},
                                values + from * width_);
        });
    }

    void add_transposed(std::size_t begin, std::size_t end, const T* steps, ColumnRange columns,
                        T* weights) const override {
        const std::size_t slabs = grain_for((end - begin) * depth_ * entry_nanoseconds());
        parallel_for(active_, slabs * depth_, [&](std::size_t first, std::size_t last) {
            for (; first < last; first += depth_) {
                for (std::size_t from = begin; from < end; from += grain_) {
                    if (from > begin) poll_interrupt();
                    sums_.sparse_transposed(slab(first, from, std::min(end, from + grain_)),
                                            steps + (from - begin) * width_, columns, weights);
                }
            }
        });
    }

    void gram_rows(std::size_t begin, std::size_t end, std::int32_t* out) const override {
        const auto code = [&](std::size_t key) {
            return std::span(&entries_[key * active_], active_);
        };
        parallel_for(end - begin, grain_for(end * active_), [&](std::size_t from, std::size_t to) {
            std::vector<std::int8_t> products(2 * hash_.size());  // of each entry with one code
            for (std::size_t i = from; i < to; ++i) {
                for (const Entry entry : code(begin + i))
                    products[entry] = 1, products[entry ^ 1] = -1;
                for (std::size_t j = 0; j < end; ++j) {
                    std::int32_t sum = 0;
                    for (const Entry entry : code(j)) sum += products[entry];
                    out[i * end + j] = sum;
                }
                for (const Entry entry : code(begin + i)) products[entry] = products[entry ^ 1] = 0;
            }
        });
    }

    std::optional<Buffer<std::uint32_t>> drop_unused_rows() override {
        const std::span entries(entries_.data(), keys_ * active_);
        if (entries.size() > hash_.size()) return std::nullopt;
        Buffer<std::uint64_t> used(ceil_div(hash_.size(), 64), 0);
        const auto bit = [](std::uint32_t entry) { return std::uint64_t{1} << row_of(entry) % 64; };
        for (const std::uint32_t entry : entries) used[row_of(entry) / 64] |= bit(entry);

        Buffer<std::uint32_t> rows, rows_before(used.size());
        for (std::size_t word = 0; word < used.size(); ++word) {
            rows_before[word] = rows.size();
            for (std::uint64_t rest = used[word]; rest != 0; rest &= rest - 1) {
                rows.push_back(64 * word + std::countr_zero(rest));
            }
        }
        parallel_for(entries.size(), grain_for(5), [&](std::size_t begin, std::size_t end) {
            for (std::uint32_t& entry : entries.subspan(begin, end - begin)) {
                const std::size_t word = row_of(entry) / 64;
                const auto rank = rows_before[word] + std::popcount(used[word] & (bit(entry) - 1));
                entry = make_entry(rank, is_negative(entry));
            }
        });
        return rows;
    }

    typename Codes<T>::Signature signature(std::size_t key) const override {
        const std::uint32_t negative = *slab(0, key, key + 1).data & 1;
        std::uint64_t fingerprint = 0;
        for (std::size_t first = 0; first < active_; first += depth_) {
            const EntryRows code = slab(first, key, key + 1);
            for (const std::uint32_t entry : std::span(code.data, code.active)) {
                fingerprint = xxh64(entry ^ negative, fingerprint);
            }
        }
        return {fingerprint, negative != 0};
    }

  private:
    void resize(std::size_t keys) {
        keys_ = keys;
        entries_.resize(keys_ * active_ + EntryRows::lookahead);
        std::fill(entries_.end() - EntryRows::lookahead, entries_.end(), 0);
    }

    // Narrows the codes of consecutive keys, from `key` on, into their slabs.
    void put(std::span<const Entry> codes, std::size_t key) {
        for (std::size_t first = 0; first < active_; first += depth_) {
            const std::size_t depth = depth_at(first);
            std::uint32_t* out = &entries_[first * keys_ + key * depth];
            for (std::size_t at = first; at < codes.size(); at += active_) {
                for (std::size_t i = 0; i < depth; ++i)
                    *out++ = static_cast<std::uint32_t>(codes[at + i]);
            }
        }
    }

    // At least four slabs, for threads, and more while their weights exceed the cache.
    std::size_t slab_depth() const {
        constexpr std::size_t cached_bytes = 4 << 20;
        const std::size_t bytes = hash_.size() * width_ * sizeof(T);
        return ceil_div(active_, std::clamp<std::size_t>(ceil_div(bytes, cached_bytes), 4, 16));
    }

    std::size_t entry_nanoseconds() const { return 1 + width_ / 16; }
    std::size_t depth_at(std::size_t first) const { return std::min(depth_, active_ - first); }

    // The slab that starts with entry `first` of each code.
    EntryRows slab(std::size_t first, std::size_t begin, std::size_t end) const {
        return {&entries_[first * keys_ + begin * depth_at(first)], end - begin, depth_at(first)};
    }

    const SparseHash& hash_;
    const Sums<T>& sums_ = kernels<SumKernels>();
    std::size_t active_, width_, depth_;
    std::size_t grain_ = grain_for(depth_ * entry_nanoseconds());
    std::size_t keys_ = 0;
    Buffer<std::uint32_t> entries_;
};

}  // namespace

template <class T>
std::unique_ptr<Codes<T>> sparse_codes(const SparseHash& hash, std::size_t width, Use use) {
    return std::make_unique<SparseCodes<T>>(hash, width, use);
}

template std::unique_ptr<Codes<float>> sparse_codes(const SparseHash&, std::size_t, Use);
template std::unique_ptr<Codes<double>> sparse_codes(const SparseHash&, std::size_t, Use);

}  // namespace assocmem
