// A model's large array, which it either allocated or took over from a loaded file.
#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "runtime/buffer.hpp"

namespace assocmem {

// Writable numbers that start on a cache line. A file is mapped copy-on-write, so its pages are
// shared between processes until one writes to them, and the file never changes.
template <class T>
class Storage {
  public:
    Storage() = default;
    // Left uninitialised.
    explicit Storage(std::size_t count) : Storage(std::make_shared<Buffer<T>>(count)) {}
    Storage(std::size_t count, T value) : Storage(std::make_shared<Buffer<T>>(count, value)) {}
    // `owner` keeps `items` alive, and nothing else may use them.
    Storage(std::span<T> items, std::shared_ptr<void> owner)
        : items_(items), owner_(std::move(owner)) {}

    Storage(Storage&& other) noexcept { *this = std::move(other); }
    Storage& operator=(Storage&& other) noexcept {
        items_ = std::exchange(other.items_, {});
        owner_ = std::move(other.owner_);
        return *this;
    }
    ~Storage() = default;

    std::size_t size() const { return items_.size(); }
    T* data() { return items_.data(); }
    const T* data() const { return items_.data(); }
    T* begin() { return data(); }
    const T* begin() const { return data(); }
    T* end() { return data() + size(); }
    const T* end() const { return data() + size(); }
    T& operator[](std::size_t index) { return items_[index]; }
    const T& operator[](std::size_t index) const { return items_[index]; }

    // Moves to a new allocation of exactly `count` items. Added ones are left uninitialised.
    void reallocate(std::size_t count) {
        Storage resized(count);
        std::copy_n(data(), std::min(count, size()), resized.data());
        *this = std::move(resized);
    }

  private:
    explicit Storage(const std::shared_ptr<Buffer<T>>& buffer) : Storage(*buffer, buffer) {}

    std::span<T> items_;
    std::shared_ptr<void> owner_;
};

}  // namespace assocmem
