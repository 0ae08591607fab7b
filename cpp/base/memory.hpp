// Cache-line constants, prefetching, and containers for large arrays.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/views.hpp"

namespace minent {

constexpr int kCacheLine = 64;
constexpr int kLineFloats = kCacheLine / sizeof(float);

inline void prefetch_address([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
  // Without this barrier, GCC removes calls to a function that only prefetches.
  asm volatile("");
#endif
}

// Returns freed heap pages to the system. glibc keeps those below a live block, such as the temporary arrays
// of building a vocabulary, and they would add to the peak memory of training.
inline void release_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

// Aligns allocations to a cache line. On Linux, it requests huge pages for blocks of 4 MiB or more, as NumPy
// does, which reduces page faults and TLB misses.
template <class T>
struct AlignedAllocator {
  using value_type = T;

  AlignedAllocator() = default;
  template <class U>
  AlignedAllocator(const AlignedAllocator<U>&) {}

  T* allocate(std::size_t count) {
    const std::size_t byte_count = count * sizeof(T);
    char* const memory = static_cast<char*>(::operator new(byte_count, std::align_val_t{kCacheLine}));
#ifdef MADV_HUGEPAGE
    const std::size_t page_offset = -reinterpret_cast<std::uintptr_t>(memory) % 4096;
    if (byte_count >= 1 << 22) madvise(memory + page_offset, byte_count - page_offset, MADV_HUGEPAGE);
#endif
    return reinterpret_cast<T*>(memory);
  }
  void deallocate(T* data, std::size_t) { ::operator delete(data, std::align_val_t{kCacheLine}); }
  bool operator==(const AlignedAllocator&) const { return true; }
  bool operator!=(const AlignedAllocator&) const { return false; }
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

// A fixed-size, cache-aligned array whose elements are not initialized.
template <class T>
class LargeArray {
 public:
  explicit LargeArray(Index size) : data_(AlignedAllocator<T>().allocate(size)) {}

  T* get() const { return data_.get(); }
  T& operator[](Index i) const { return get()[i]; }

 private:
  struct Deleter {
    void operator()(T* data) const { AlignedAllocator<T>().deallocate(data, 0); }
  };
  std::unique_ptr<T, Deleter> data_;
};

// A growable array based on realloc, which moves large blocks by remapping their pages. Unlike std::vector,
// it never holds two copies of its data, so peak memory stays near the size of the corpus.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  // Appends `count` uninitialized elements and returns a pointer to the first.
  T* append_uninitialized(Index count) {
    if (size_ + count > capacity_) reserve(std::max(size_ + count, capacity_ + capacity_ / 4 + 64));
    size_ += count;
    return data_ + size_ - count;
  }
  void push_back(T value) { *append_uninitialized(1) = value; }
  void truncate(Index size) { size_ = size; }

  T* data() const { return data_; }
  Index size() const { return size_; }
  T& operator[](Index i) const { return data_[i]; }

 private:
  void reserve(Index capacity) {
    void* reallocated = std::realloc(data_, capacity * sizeof(T));
    if (reallocated == nullptr) throw std::bad_alloc();
    data_ = static_cast<T*>(reallocated);
    capacity_ = capacity;
  }

  T* data_ = nullptr;
  Index size_ = 0;
  Index capacity_ = 0;
};

}  // namespace minent
