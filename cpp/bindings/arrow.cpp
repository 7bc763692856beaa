// Takes columns of strings through the Arrow C data interface and its PyCapsule protocol.
#include "bindings/arrow.hpp"

#include <string>

namespace assocmem::bindings {

namespace {

// These three are the interface's ABI.

struct ArrowSchema {
    const char *format, *name, *metadata;
    std::int64_t flags, n_children;
    ArrowSchema **children, *dictionary;
    void (*release)(ArrowSchema*);
    void* private_data;
};

struct ArrowArray {
    std::int64_t length, null_count, offset, n_buffers, n_children;
    const void** buffers;
    ArrowArray **children, *dictionary;
    void (*release)(ArrowArray*);
    void* private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
    int (*get_next)(ArrowArrayStream*, ArrowArray*);
    const char* (*get_last_error)(ArrowArrayStream*);
    void (*release)(ArrowArrayStream*);
    void* private_data;
};

template <class Struct>
std::shared_ptr<Struct> make_owned() {
    return {new Struct{}, [](Struct* owned) {
                if (owned->release != nullptr) owned->release(owned);
                delete owned;
            }};
}

// Moves the struct out of its capsule, as the protocol lets a consumer do.
template <class Struct>
std::shared_ptr<Struct> take(py::handle capsule, const char* name) {
    auto* source = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
    if (source == nullptr) throw py::error_already_set();
    if (source->release == nullptr) throw py::value_error("the Arrow data was already consumed");
    auto owned = make_owned<Struct>();
    *owned = *source;
    source->release = nullptr;
    return owned;
}

struct StringType {
    StringArray::Layout layout;
    KeyKind kind;
    std::optional<Scalar> index = {};  // of a dictionary
    std::size_t index_bytes = 0;
};

std::optional<StringType> string_type(const ArrowSchema& schema) {
    const std::string_view format = schema.format;
    if (schema.dictionary != nullptr) {
        auto type = string_type(*schema.dictionary);
        const std::size_t place = std::string_view("csilCSIL").find(format);
        if (!type || type->index || format.size() != 1 || place >= 8) return std::nullopt;
        type->index = static_cast<Scalar>(static_cast<std::size_t>(Scalar::int8) + place);
        type->index_bytes = std::size_t{1} << place % 4;
        return type;
    }
    using enum StringArray::Layout;
    if (format == "u") return StringType{offsets32, KeyKind::text};
    if (format == "U") return StringType{offsets64, KeyKind::text};
    if (format == "vu") return StringType{views, KeyKind::text};
    if (format == "z") return StringType{offsets32, KeyKind::bytes};
    if (format == "Z") return StringType{offsets64, KeyKind::bytes};
    if (format == "vz") return StringType{views, KeyKind::bytes};
    return std::nullopt;
}

bool may_hold_nulls(const ArrowArray& array) {
    return array.null_count != 0 && array.buffers[0] != nullptr;
}

void require_valid(const ArrowArray& array, std::size_t position, const std::string& name) {
    const std::size_t bit = position + static_cast<std::size_t>(array.offset);
    if ((static_cast<const std::uint8_t*>(array.buffers[0])[bit / 8] >> bit % 8 & 1) == 0) {
        throw py::value_error(name + " has missing entries (nulls): fill or drop them first");
    }
}

void append(ArrowColumn& column, const StringType& type, const std::shared_ptr<ArrowArray>& chunk,
            const std::string& name) {
    const auto count = static_cast<std::size_t>(chunk->length);
    if (count == 0) return;
    for (std::size_t i = 0; may_hold_nulls(*chunk) && i < count; ++i)
        require_valid(*chunk, i, name);
    const ArrowArray& strings = type.index ? *chunk->dictionary : *chunk;
    InputMatrix indices;
    if (type.index) {
        const auto stride = static_cast<std::ptrdiff_t>(type.index_bytes);
        const auto* first =
            static_cast<const std::byte*>(chunk->buffers[1]) + chunk->offset * stride;
        indices = {first, *type.index, count, 1, stride, stride};
        const auto length = static_cast<std::uint64_t>(strings.length);
        const bool has_nulls = may_hold_nulls(strings);
        for_each_integer(indices, 0, count, [&](std::uint64_t index) {
            if (index >= length) throw py::value_error(name + " has an index past its dictionary");
            if (has_nulls) require_valid(strings, index, name);
        });
    }
    column.owners.push_back(chunk);
    column.strings.append({type.layout, strings.buffers, static_cast<std::size_t>(strings.offset)},
                          count, indices);
}

std::optional<ArrowColumn> read_array(const py::tuple& capsules, const std::string& name) {
    const auto type = string_type(*take<ArrowSchema>(capsules[0], "arrow_schema"));
    if (!type) return std::nullopt;
    ArrowColumn column{StringColumn(type->kind)};
    append(column, *type, take<ArrowArray>(capsules[1], "arrow_array"), name);
    return column;
}

std::optional<ArrowColumn> read_stream(const py::object& capsule, const std::string& name) {
    const auto stream = take<ArrowArrayStream>(capsule, "arrow_array_stream");
    const auto check = [&](int status) {
        if (status == 0) return;
        const char* cause = stream->get_last_error(stream.get());
        throw py::value_error(name + " cannot be read: " + (cause != nullptr ? cause : "no cause"));
    };
    const auto schema = make_owned<ArrowSchema>();
    check(stream->get_schema(stream.get(), schema.get()));
    const auto type = string_type(*schema);
    if (!type) return std::nullopt;
    ArrowColumn column{StringColumn(type->kind)};
    while (true) {
        const auto chunk = make_owned<ArrowArray>();
        check(stream->get_next(stream.get(), chunk.get()));
        if (chunk->release == nullptr) return column;
        append(column, *type, chunk, name);
    }
}

}  // namespace

std::optional<ArrowColumn> read_arrow_strings(const py::object& column, const std::string& name) {
    if (py::hasattr(column, "__arrow_c_array__")) {
        return read_array(column.attr("__arrow_c_array__")(), name);
    }
    return read_stream(column.attr("__arrow_c_stream__")(), name);
}

}  // namespace assocmem::bindings
