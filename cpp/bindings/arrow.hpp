// Columns of strings from pandas, polars and Arrow, with no Python object for each string.
#pragma once

#include <optional>

#include "bindings/support.hpp"
#include "hashing/string_column.hpp"

namespace assocmem::bindings {

struct ArrowColumn {
    StringColumn strings;
    std::vector<std::shared_ptr<void>> owners = {};  // of the chunks
};

// Returns nothing unless `column` exports strings or bytes. Throws if it holds a null.
std::optional<ArrowColumn> read_arrow_strings(const py::object& column, const std::string& name);

}  // namespace assocmem::bindings
