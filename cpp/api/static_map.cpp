#include "api/static_map.hpp"

#include <algorithm>

#include "api/arguments.hpp"
#include "api/errors.hpp"
#include "api/table.hpp"
#include "runtime/parallel.hpp"
#include "tables/static_map.hpp"

namespace assocmem::api {
namespace {

using tables::StaticMap;

const StaticMap& map_at(const AssocmemStaticMap* handle) {
    return require_pointer(object_of<StaticMap>(handle), "table");
}

AssocmemValueType value_type_of(const StaticMap& map) {
    if (map.labels() != nullptr) {
        return map.labels()->is_text() ? ASSOCMEM_VALUES_TEXT : ASSOCMEM_VALUES_BYTES;
    }
    constexpr std::array in_order{Scalar::boolean, Scalar::int8,    Scalar::int16,
                                  Scalar::int32,   Scalar::int64,   Scalar::uint8,
                                  Scalar::uint16,  Scalar::uint32,  Scalar::uint64,
                                  Scalar::float16, Scalar::float32, Scalar::float64};
    return static_cast<AssocmemValueType>(std::ranges::find(in_order, map.scalar()) -
                                          in_order.begin());
}

struct StringKeys {
    const AssocmemString* strings;
    KeyKind kind;

    template <class Visit>
    void for_each(size_t begin, size_t end, const Visit& visit) const {
        for (const auto [data, size] : std::span(strings + begin, end - begin)) {
            if (data == nullptr && size > 0) refuse("keys", "must not have NULL data");
            visit(std::as_bytes(std::span(data, size)), kind);
        }
    }
};

// read(run, begin, end) digests some of the keys.
template <class Read>
void get_all(const StaticMap& map, size_t count, void* values, uint8_t* found, const Read& read) {
    require_array(found, {count}, "found");
    auto* out = static_cast<std::byte*>(values);
    if (out != nullptr) require_array(out, {count, map.row_bytes()}, "values");
    if (reinterpret_cast<std::uintptr_t>(out) % (map.row_bytes() / map.width()) != 0) {
        refuse("values", "must be aligned for its type");
    }
    parallel_for(count, 64 * DigestRun::capacity, [&](size_t begin, size_t end) {
        DigestRun run;
        for (; begin < end; begin += DigestRun::capacity) {
            read(run, begin, std::min(begin + DigestRun::capacity, end));
            map.look_up(run, reinterpret_cast<bool*>(found) + begin,
                        out != nullptr ? out + begin * map.row_bytes() : nullptr, nullptr);
        }
    });
}

}  // namespace

const AssocmemStaticMap* handle_of(const StaticMap& map) {
    return object_of<AssocmemStaticMap>(&map);
}

size_t static_map_size(const AssocmemStaticMap* handle) {
    return handle != nullptr ? map_at(handle).size() : 0;
}

size_t static_map_width(const AssocmemStaticMap* handle) {
    return handle != nullptr ? map_at(handle).width() : 0;
}

int static_map_value_type(const AssocmemStaticMap* handle, int* value_type) {
    return guarded(
        [&] { require_pointer(value_type, "value_type") = value_type_of(map_at(handle)); });
}

int static_map_get(const AssocmemStaticMap* handle, int key_type, const void* keys, size_t count,
                   size_t length, void* values, uint8_t* found) {
    return guarded_floats([&] {
        const StaticMap& map = map_at(handle);
        if (key_type == ASSOCMEM_KEYS_DIGESTS) {
            refuse("key_type", "must not be digests for a static map: pass the text or the bytes");
        }
        if (key_type == ASSOCMEM_KEYS_TEXT || key_type == ASSOCMEM_KEYS_BYTES) {
            if (length != 1) refuse("length", "must be 1 for text and bytes");
            const StringKeys strings{
                static_cast<const AssocmemString*>(keys),
                key_type == ASSOCMEM_KEYS_TEXT ? KeyKind::text : KeyKind::bytes};
            require_array(strings.strings, {count}, "keys");
            return get_all(map, count, values, found,
                           [&](DigestRun& run, size_t begin, size_t end) {
                               run.read_each(map.digest(), strings, begin, end);
                           });
        }
        const InputMatrix matrix = read_numbers(key_type, keys, count, length);
        const bool integers = matrix.holds_integers() && length == 1;
        get_all(map, count, values, found, [&](DigestRun& run, size_t begin, size_t end) {
            integers ? run.read_integers(map.digest(), matrix, begin, end)
                     : run.read_rows(map.digest(), matrix, begin, end);
        });
    });
}

int static_map_label(const AssocmemStaticMap* handle, uint32_t value, AssocmemString* label) {
    return guarded([&] {
        const tables::LabelList* labels = map_at(handle).labels();
        if (labels == nullptr) refuse("table", "must have labels as its values");
        if (value >= labels->size()) refuse("value", "must be one that static_map_get gave");
        const std::span<const std::uint8_t> content = (*labels)[value];
        require_pointer(label, "label") = {reinterpret_cast<const char*>(content.data()),
                                           content.size()};
    });
}

}  // namespace assocmem::api
