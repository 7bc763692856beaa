#include "bindings/exact_keys.hpp"

#include <algorithm>
#include <string>

#include "bindings/arrow.hpp"
#include "runtime/parallel.hpp"

namespace assocmem::bindings {
namespace {

[[noreturn]] void refuse_tuple() {
    throw py::type_error(
        "a tuple could be one key or many: pass [keys] for a batch of that one key, or list(keys) "
        "for a key from each entry");
}

[[noreturn]] void refuse_floats() {
    throw py::type_error(
        "flat floats could be one key or many: pass [keys] for a batch of that one row, or "
        "np.asarray(keys).astype(int) for a key from each whole number");
}

[[noreturn]] void refuse_batch(py::handle keys) {
    throw py::type_error(std::string("expected one key, got a batch (") +
                         Py_TYPE(keys.ptr())->tp_name + ")");
}

py::object item(py::handle sequence, py::ssize_t index) {
    return py::reinterpret_borrow<py::object>(PySequence_Fast_GET_ITEM(sequence.ptr(), index));
}

// Whether a list holds only numbers, and either a float or nothing but booleans.
bool is_flat_row(py::handle list, bool& has_float) {
    bool all_booleans = true;
    for (py::ssize_t i = 0; i < Py_SIZE(list.ptr()); ++i) {
        const py::object entry = to_builtin(item(list, i));
        if (!PyLong_Check(entry.ptr()) && !PyFloat_Check(entry.ptr())) return false;
        has_float |= PyFloat_Check(entry.ptr());
        all_booleans &= PyBool_Check(entry.ptr());
    }
    return has_float || all_booleans;
}

int precision_of(Scalar floats) {
    if (floats == Scalar::bfloat16) return 8;
    return floats == Scalar::float16 ? 11 : floats == Scalar::float32 ? 24 : 53;
}

}  // namespace

ExactKeys::ExactKeys(py::handle keys, Doubt doubt)
    : object_(py::reinterpret_borrow<py::object>(keys)) {
    if (is_sequence(keys)) {
        view_sequence(doubt);
    } else if (is_plain_array(keys)) {
        view_array(py::reinterpret_borrow<py::array>(keys), doubt);
    } else if (!is_numpy_integer(keys) && py::isinstance<ArrowColumn>(keys)) {
        column_ = &keys.cast<const ArrowColumn&>().strings;
        set_batch(Source::arrow, column_->size());
    } else {
        view_one();
    }
    if (doubt == Doubt::only_one && !shape_.empty()) refuse_batch(keys);
}

void ExactKeys::view_one() { one_ = reader_.read(object_, 0); }

void ExactKeys::set_batch(Source source, std::size_t count) {
    source_ = source;
    size_ = count;
    shape_ = {static_cast<py::ssize_t>(count)};
}

void ExactKeys::view_sequence(Doubt doubt) {
    const auto count = static_cast<std::size_t>(Py_SIZE(object_.ptr()));
    const py::object first = count > 0 ? to_builtin(item(object_, 0)) : py::list();
    // A key holds no other compound key, so a sequence of those is a batch.
    if (!is_sequence(first)) {
        const bool is_tuple = PyTuple_Check(object_.ptr());
        if (is_tuple && doubt == Doubt::refuse) refuse_tuple();
        if (is_tuple && doubt != Doubt::many) return view_one();
        // Other floats are refused when they are reached, which spares a pass over a long list.
        bool has_float = false;
        if (doubt == Doubt::one || doubt == Doubt::only_one || PyBool_Check(first.ptr())) {
            if (is_flat_row(object_, has_float) && (!has_float || doubt != Doubt::many)) {
                if (has_float && doubt == Doubt::refuse) refuse_floats();
                return view_one();
            }
        }
    }
    takes_floats_ = doubt == Doubt::many;
    set_batch(Source::objects, count);
}

void ExactKeys::view_array(const py::array& array, Doubt doubt) {
    if (array.ndim() == 0) return view_one();
    const auto count = static_cast<std::size_t>(array.shape(0));
    if (array.ndim() == 1 && array.dtype().kind() == 'U') {
        const auto characters = static_cast<std::size_t>(array.itemsize()) / 4;
        numbers_ = {InputMatrix::contiguous(static_cast<const std::uint32_t*>(array.data()),
                                            Scalar::uint32, count, characters)};
        return set_batch(Source::unicode, count);
    }
    numbers_ = read_matrix(array, array.ndim() > 1);
    if (array.ndim() > 1) {
        shape_ = {array.shape(), array.shape() + array.ndim()};
        if (shape_.back() == 0) {
            throw py::value_error("keys must have a last axis of length 1 or more, got shape " +
                                  describe(shape_));
        }
        shape_.pop_back();
        source_ = Source::rows;
        size_ = numbers_.matrix.rows;
        return;
    }
    const Scalar scalar = numbers_.matrix.scalar;
    if (count == 0) numbers_.matrix.scalar = Scalar::int64;
    if (count == 0 || (numbers_.matrix.holds_integers() && scalar != Scalar::boolean)) {
        return set_batch(Source::integers, count);
    }
    if (scalar != Scalar::boolean && doubt == Doubt::refuse) refuse_floats();
    if (scalar != Scalar::boolean && doubt == Doubt::many) return view_whole_floats(array);
    numbers_ = read_matrix(array, true);
    source_ = Source::rows;
}

void ExactKeys::view_whole_floats(const py::array& array) {
    const InputMatrix floats = numbers_.matrix;
    Buffer<double> numbers(floats.rows);
    Buffer<std::uint64_t> integers(floats.rows);
    floats.read(0, floats.rows, numbers.data());
    for (std::size_t i = 0; i < floats.rows; ++i) {
        integers[i] = float_key(numbers[i], precision_of(floats.scalar), i).integer;
    }
    numbers_ = own_words(std::move(integers), Scalar::int64, 1);
    set_batch(Source::integers, static_cast<std::size_t>(array.size()));
}

// NumPy pads its strings of 32-bit characters with zeros.
std::span<const std::byte> ExactKeys::read_unicode(std::size_t index, std::byte* out) const {
    const InputMatrix& matrix = numbers_.matrix;
    const auto* text = static_cast<const std::uint32_t*>(matrix.data) + index * matrix.columns;
    std::size_t length = matrix.columns;
    while (length > 0 && text[length - 1] == 0) --length;
    return to_utf8(text, length, out);
}

KeyView ExactKeys::read_object(KeyReader& reader, std::size_t index) const {
    const py::object key = item(object_, static_cast<py::ssize_t>(index));
    if (!takes_floats_ && !is_sequence(key) && !is_plain_array(key) && !PyIndex_Check(key.ptr())) {
        bool has_float = false;
        if (PyFloat_Check(to_builtin(key).ptr()) && is_flat_row(object_, has_float))
            refuse_floats();
    }
    return reader.read(key, index, takes_floats_);
}

void ExactKeys::require_unchanged() const {
    if (std::cmp_not_equal(Py_SIZE(object_.ptr()), size_)) {
        throw py::value_error("keys changed while it was read");
    }
}

py::object ExactKeys::key(std::size_t index) const {
    if (shape_.empty()) return object_;
    if (source_ == Source::objects) return object_[py::int_(index)];
    if (source_ == Source::rows) {
        const py::object rows = object_.attr("reshape")(size_, numbers_.matrix.columns);
        return py::tuple(rows[py::int_(index)].attr("tolist")());
    }
    py::object key;
    for_each(index, index + 1, [&]<class Content>(Content content, auto kind) {
        if constexpr (std::is_integral_v<Content>) {
            key = kind ? py::int_(static_cast<std::int64_t>(content)) : py::int_(content);
        } else {
            key = py::bytes(reinterpret_cast<const char*>(content.data()), content.size());
            if (kind == KeyKind::text) key = key.attr("decode")("utf-8", "surrogatepass");
        }
    });
    return key;
}

KeyBatch ExactKeys::for_hash() && {
    if (source_ == Source::integers || source_ == Source::rows) {
        const auto form = source_ == Source::rows ? Keys::Form::vectors : Keys::Form::integers;
        return {std::move(numbers_), form, std::move(shape_)};
    }
    Buffer<std::uint64_t> digests(size_);
    const auto fill = [&](std::size_t begin, std::size_t end) {
        for_each(begin, end, [out = digests.data() + begin](auto content, auto kind) mutable {
            *out++ = digest(content, kind);
        });
    };
    const std::size_t grain = grain_for(10);
    if (needs_gil() || size_ <= grain) {
        fill(0, size_);
    } else {
        without_gil([&] { parallel_for(size_, grain, fill); });
    }
    return {own_words(std::move(digests), Scalar::uint64, 1), Keys::Form::digests,
            std::move(shape_)};
}

}  // namespace assocmem::bindings
