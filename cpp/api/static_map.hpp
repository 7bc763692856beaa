// The C table's entries for a StaticMap.
#pragma once

#include "assocmem/c_api.h"

namespace assocmem::api {

size_t static_map_size(const AssocmemStaticMap* handle);
size_t static_map_width(const AssocmemStaticMap* handle);
int static_map_value_type(const AssocmemStaticMap* handle, int* value_type);
int static_map_get(const AssocmemStaticMap* handle, int key_type, const void* keys, size_t count,
                   size_t length, void* values, uint8_t* found);
int static_map_label(const AssocmemStaticMap* handle, uint32_t value, AssocmemString* label);

}  // namespace assocmem::api
