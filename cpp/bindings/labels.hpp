// Ids, the names of nodes and arrays of them, between Python and the core.
#pragma once

#include "bindings/support.hpp"
#include "runtime/labels.hpp"

namespace assocmem::bindings {

// Reads an int or a str. The label is valid while `node` and this object live.
class NodeArgument {
  public:
    // `name` and `index`, unless that is negative, go into error messages.
    NodeArgument(py::handle node, const char* name, py::ssize_t index = -1);
    Label label = 0;

  private:
    py::object encoded_;
};

Labels read_labels(const py::list& nodes, const char* name);

// Any real number but a bool.
double read_real(py::handle value, const char* name);

py::object to_python(Label label);

// An object array if `as_objects` or if there is text, and otherwise an int64 array.
py::object to_array(Labels&& labels, bool as_objects);

// Hands the vector's memory to NumPy.
template <class T, class Allocator>
Array<T> to_array(std::vector<T, Allocator>&& values) {
    using Vector = std::vector<T, Allocator>;
    auto owned = std::make_unique<Vector>(std::move(values));
    const py::capsule owner(owned.get(), [](void* held) { delete static_cast<Vector*>(held); });
    const Vector* held = owned.release();
    return Array<T>(std::ssize(*held), held->data(), owner);
}

}  // namespace assocmem::bindings
