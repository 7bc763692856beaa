#include "api/vector_memory.hpp"

#include <algorithm>

#include "api/arguments.hpp"
#include "api/errors.hpp"
#include "api/table.hpp"
#include "vectors/vector_memory.hpp"

namespace assocmem::api {
namespace {

using vectors::VectorMemory;

Labels read_ids(const int64_t* ids, size_t count, const char* name) {
    require_array(ids, {count}, name);
    Labels labels;
    labels.numbers().assign(ids, ids + count);
    return labels;
}

InputMatrix read_rows(const VectorMemory& memory, const float* rows, size_t count,
                      const char* name) {
    require_array(rows, {count, memory.options().dim}, name);
    return InputMatrix::contiguous(rows, Scalar::float32, count, memory.options().dim);
}

}  // namespace

AssocmemVectorMemory* handle_of(VectorMemory& memory) {
    return object_of<AssocmemVectorMemory>(&memory);
}

size_t vector_memory_dim(const AssocmemVectorMemory* handle) {
    return handle != nullptr ? object_of<VectorMemory>(handle)->options().dim : 0;
}

int vector_memory_store(AssocmemVectorMemory* handle, const int64_t* ids, const float* vectors,
                        size_t count) {
    return guarded_floats([&] {
        VectorMemory& memory = require_pointer(object_of<VectorMemory>(handle), "memory");
        const InputMatrix rows = read_rows(memory, vectors, count, "vectors");
        memory.store(read_ids(ids, count, "ids"), rows);
    });
}

int vector_memory_recall(const AssocmemVectorMemory* handle, const float* queries, size_t count,
                         size_t k, const int64_t* among, size_t among_count, int64_t* ids,
                         float* scores, size_t* matches) {
    return guarded_floats([&] {
        const VectorMemory& memory = require_pointer(object_of<VectorMemory>(handle), "memory");
        size_t& written = require_pointer(matches, "matches");
        if (k == 0) refuse("k", "must be at least 1");
        require_array(ids, {count, k}, "ids");
        require_array(scores, {count, k}, "scores");
        const Labels allowed = read_ids(among, among_count, "among");
        vectors::Matches best = memory.recall(read_rows(memory, queries, count, "queries"), k,
                                              among != nullptr ? &allowed : nullptr);
        if (best.among_texts) refuse("memory", "must have only integers as ids");
        for (size_t query = 0; query < count; ++query) {
            std::copy_n(best.ids.numbers().data() + query * best.k, best.k, ids + query * k);
            std::copy_n(best.scores.data() + query * best.k, best.k, scores + query * k);
        }
        written = best.k;
    });
}

}  // namespace assocmem::api
