// The C table, and the handles by which it knows the core's objects.
#pragma once

#include "assocmem/c_api.h"

namespace assocmem {

class Rotation;
class Hash;
template <class T>
class Memory;

namespace graph {
class MassGraph;
}

namespace tables {
class StaticMap;
}

namespace vectors {
class VectorMemory;
}

namespace api {

// Every entry but those that take a Python object, which are null until the bindings add them.
extern const AssocmemApi table;

const AssocmemRotation* handle_of(const Rotation& rotation);
const AssocmemHash* handle_of(const Hash& hash);
AssocmemMemory* handle_of(Memory<float>& memory);
AssocmemMemory* handle_of(Memory<double>& memory);
AssocmemGraph* handle_of(graph::MassGraph& graph);
const AssocmemStaticMap* handle_of(const tables::StaticMap& map);
AssocmemVectorMemory* handle_of(vectors::VectorMemory& memory);

}  // namespace api
}  // namespace assocmem
