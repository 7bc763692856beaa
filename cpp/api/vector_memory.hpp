// The C table's entries for a VectorMemory.
#pragma once

#include "assocmem/c_api.h"

namespace assocmem::api {

size_t vector_memory_dim(const AssocmemVectorMemory* handle);
int vector_memory_store(AssocmemVectorMemory* handle, const int64_t* ids, const float* vectors,
                        size_t count);
int vector_memory_recall(const AssocmemVectorMemory* handle, const float* queries, size_t count,
                         size_t k, const int64_t* among, size_t among_count, int64_t* ids,
                         float* scores, size_t* matches);

}  // namespace assocmem::api
