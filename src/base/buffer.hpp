// A large array of zeros, which costs nothing until its pages are used.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace rpf {

template <class T>
class Buffer {
 public:
  explicit Buffer(std::size_t size = 0)
      : items_(static_cast<T*>(std::calloc(size + 1, sizeof(T))), &std::free), size_(size) {
    if (!items_) throw std::bad_alloc();
#if defined(__linux__)
    // Small pages would each be faulted in, and each miss the address cache.
    void* start = data();
    std::size_t bytes = size * sizeof(T);
    if (std::align(1 << 21, 1 << 21, start, bytes)) madvise(start, bytes, MADV_HUGEPAGE);
#endif
  }

  std::size_t size() const { return size_; }
  T* data() const { return items_.get(); }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  std::unique_ptr<T, void (*)(void*)> items_;
  std::size_t size_;
};

}  // namespace rpf
