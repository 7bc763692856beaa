// A batch of exact keys in the container that it came in.
#pragma once

#include "bindings/batches.hpp"
#include "bindings/key_objects.hpp"
#include "hashing/string_column.hpp"

namespace assocmem::bindings {

// Views what `assocmem._inputs.keys.exact_keys` returns. Make and destroy it with the GIL held.
class ExactKeys {
  public:
    ExactKeys(py::handle keys, Doubt doubt);
    ExactKeys(const ExactKeys&) = delete;
    ExactKeys& operator=(const ExactKeys&) = delete;
    ~ExactKeys() = default;

    std::size_t size() const { return size_; }
    const Shape& shape() const { return shape_; }  // empty for a lone key

    // If not, any number of threads may call `for_each` without it.
    bool needs_gil() const { return source_ == Source::objects; }

    // The keys as one column of integers, or as rows of numbers, if they came in such an array.
    const InputMatrix* integers() const {
        return source_ == Source::integers ? &numbers_.matrix : nullptr;
    }
    const InputMatrix* rows() const { return source_ == Source::rows ? &numbers_.matrix : nullptr; }

    // Calls visit(bits, negative) or visit(content, kind) on each of the keys [begin, end), in
    // order. The content lasts for that call. Throws at an entry that is not a key.
    template <class Visit>
    void for_each(std::size_t begin, std::size_t end, Visit&& visit) const {
        switch (source_) {
            case Source::one:
                if (begin < end) one_.accept(visit);
                return;
            case Source::objects:
                return for_each_object(begin, end, visit);
            case Source::integers:
                return for_each_integer(
                    numbers_.matrix, begin, end,
                    [&, is_signed = !numbers_.matrix.holds_unsigned()](std::uint64_t bits) {
                        visit(bits, is_signed && bits >> 63 != 0);
                    });
            case Source::rows:
                for (RowKeys reader(numbers_.matrix, begin, end); begin < end; ++begin) {
                    const KeyView key = reader.next();
                    visit(key.content, key.kind);
                }
                return;
            case Source::unicode:
                for (Buffer<std::byte> text(numbers_.matrix.row_stride); begin < end; ++begin) {
                    visit(read_unicode(begin, text.data()), KeyKind::text);
                }
                return;
            case Source::arrow:
                return column_->for_each(begin, end, visit);
        }
    }

    // One key as a Python object, for a message. Needs the GIL.
    py::object key(std::size_t index) const;

    // The keys as a hash takes them.
    KeyBatch for_hash() &&;

  private:
    enum class Source { one, objects, integers, rows, unicode, arrow };

    void view_one();
    void view_sequence(Doubt doubt);
    void view_array(const py::array& array, Doubt doubt);
    void view_whole_floats(const py::array& array);
    void set_batch(Source source, std::size_t count);

    std::span<const std::byte> read_unicode(std::size_t index, std::byte* out) const;
    KeyView read_object(KeyReader& reader, std::size_t index) const;
    void require_unchanged() const;

    template <class Visit>
    void for_each_object(std::size_t begin, std::size_t end, Visit& visit) const {
        constexpr std::size_t lookahead = 64, between_polls = 65536;
        KeyReader reader;
        // Only Python code can change the list, so look again whenever some may have run.
        while (begin < end) {
            require_unchanged();
            PyObject* const* items = PySequence_Fast_ITEMS(object_.ptr());
            const std::size_t last = size_ - 1;
            const std::size_t stop = std::min(end, round_up(begin + 1, between_polls));
            for (; begin < stop; ++begin) {
                __builtin_prefetch(items[std::min(begin + lookahead, last)]);
                if (!visit_plain(items[begin], visit)) break;
            }
            if (begin < stop) read_object(reader, begin++).accept(visit);
            if (begin % between_polls == 0 && PyErr_CheckSignals() != 0) {
                throw py::error_already_set();
            }
        }
    }

    py::object object_;
    Source source_ = Source::one;
    std::size_t size_ = 1;
    Shape shape_;
    bool takes_floats_ = false;
    KeyReader reader_;  // holds the content of `one_`
    KeyView one_;
    MatrixBatch numbers_;  // for NumPy's strings, their characters
    const StringColumn* column_ = nullptr;
};

}  // namespace assocmem::bindings
