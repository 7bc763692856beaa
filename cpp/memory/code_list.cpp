#include "memory/code_list.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "runtime/parallel.hpp"

namespace assocmem {

CodeList::CodeList(const Hash& hash)
    : hash_(&hash),
      dense_(dynamic_cast<const DenseHash*>(&hash)),
      stride_(dense() ? dense_->words() : hash.active()) {
    clear();
}

void CodeList::resize(std::size_t count) {
    words_.resize(count * stride_ + BitRows::overread);
    std::fill(words_.end() - BitRows::overread, words_.end(), 0);
    size_ = count;
}

void CodeList::encode(const Keys& keys, std::size_t begin, std::size_t end) {
    resize(end - begin);
    parallel_for(size_, hash_->grain(keys), [&](std::size_t from, std::size_t to) {
        std::uint64_t* out = &words_[from * stride_];
        if (dense()) return dense_->encode(keys, begin + from, begin + to, out);
        static_cast<const SparseHash*>(hash_)->encode(keys, begin + from, begin + to, out);
    });
}

void CodeList::require_codes(std::span<const std::uint64_t> words) const {
    bool valid = words.size() % stride_ == 0;
    for (std::size_t at = 0; valid && at < words.size(); at += stride_) {
        const Code code = words.subspan(at, stride_);
        if (dense()) {
            valid = code.back() >> ((hash_->size() - 1) % 64) <= 1;
        } else {
            valid = row_of(code.back()) < hash_->size() &&
                    std::ranges::adjacent_find(code, std::greater_equal{}, row_of) == code.end();
        }
    }
    if (!valid) throw std::invalid_argument("the codes are not those of the hash");
}

void CodeList::append(std::span<const std::uint64_t> words) {
    const std::size_t used = size_ * stride_;
    resize(size_ + words.size() / stride_);
    std::ranges::copy(words, &words_[used]);
}

std::unique_ptr<Codes<double>> CodeList::matrix(std::size_t width) const {
    auto codes =
        dense() ? dense_codes<double>(*dense_, width)
                : sparse_codes<double>(static_cast<const SparseHash&>(*hash_), width, Use::once);
    codes->assign(words());
    return codes;
}

void CodeList::recall(const double* weights, std::size_t width, double* values) const {
    if (size_ > 0) matrix(width)->recall(0, size_, weights, {width}, values);
}

void CodeList::add_transposed(const double* steps, std::size_t width, double* weights) const {
    if (size_ > 0) matrix(width)->add_transposed(0, size_, steps, {width}, weights);
}

void CodeList::overlaps(std::size_t begin, std::size_t end, std::int32_t* out) const {
    matrix(1)->gram_rows(begin, end, out);
}

}  // namespace assocmem
