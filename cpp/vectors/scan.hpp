// Takes a group of queries through the signs of one segment after another.
#pragma once

#include "vectors/shortlist.hpp"

namespace assocmem::vectors {

class Scan {
  public:
    // One shortlist for each query, at most `max_probes`.
    Scan(const Format& format, std::size_t k, std::span<Shortlist> shortlists);

    // `pages` is not empty.
    void visit(const float* queries, const Centre& centre, Buffer<PageView> pages);
    void finish();

  private:
    std::size_t count() const { return shortlists_.size(); }
    std::uint8_t* tables(std::size_t query) {
        return &tables_[query * table_bytes(format_.sign_words)];
    }
    void run_kernel(std::span<const PageView> pages);
    void seed(std::span<const PageView> pages);
    void scan_tile(std::span<const PageView> pages);

    const Format& format_;
    std::size_t k_;
    std::span<Shortlist> shortlists_;
    Buffer<std::uint8_t> tables_;
    Buffer<Probe> probes_;
    std::size_t full_tile_, tile_ = 1;  // in pages
    Buffer<Hit>
        hits_;  // One block for all queries is reused by malloc, where many would be paged in anew.
};

}  // namespace assocmem::vectors
