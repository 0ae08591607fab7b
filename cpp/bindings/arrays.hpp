// Conversions between NumPy arrays and the core's views, and handling of the GIL and signals.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "base/sparse.hpp"
#include "base/thread_pool.hpp"
#include "base/views.hpp"

namespace minent::bindings {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

inline void check_argument(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

template <class T>
Span<const T> as_span(const Array<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
Matrix<const T> as_matrix(const Array<T>& array) {
  return {array.data(), array.shape(0), array.shape(1)};
}

template <class T>
Matrix<T> as_writable_matrix(Array<T>& array) {
  return {array.mutable_data(), array.shape(0), array.shape(1)};
}

// A CSR matrix: row offsets, column indices and values.
using SparseArrays = std::tuple<Array<Index>, Array<std::int32_t>, Array<float>>;

inline SparseView as_view(const SparseArrays& arrays) {
  return {as_span(std::get<0>(arrays)), as_span(std::get<1>(arrays)), as_span(std::get<2>(arrays))};
}

// Transfers ownership of a std::vector or Buffer to a NumPy array without copying the data.
template <class Storage>
auto to_array(Storage storage) {
  auto owned = std::make_unique<Storage>(std::move(storage));
  const py::capsule owner(owned.get(), [](void* pointer) { delete static_cast<Storage*>(pointer); });
  const Storage& retained = *owned.release();
  using Item = std::remove_const_t<std::remove_pointer_t<decltype(retained.data())>>;
  return Array<Item>(static_cast<py::ssize_t>(retained.size()), retained.data(), owner);
}

inline void check_signals() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// Releases the GIL for the object's lifetime. It reacquires the GIL with the saved thread state, so Python
// suspends a daemon thread that requests the GIL during interpreter shutdown. py::gil_scoped_acquire would
// create a new thread state there, and crash.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease() { PyEval_RestoreThread(state_); }

  // Only the thread that created this object may call it.
  template <class Call>
  void call_with_gil(const Call& call) const {
    PyEval_RestoreThread(state_);
    try {
      call();
    } catch (...) {
      PyEval_SaveThread();
      throw;
    }
    PyEval_SaveThread();
  }

  // Returns a pool that polls for signals, so that Ctrl-C cancels its tasks.
  ThreadPool create_pool(int thread_count) const {
    return ThreadPool(thread_count, [this] { call_with_gil(check_signals); });
  }

 private:
  PyThreadState* state_;
};

// Returns work(pool), run without the GIL.
template <class Work>
auto run_without_gil(int thread_count, const Work& work) {
  const GilRelease release;
  ThreadPool pool = release.create_pool(thread_count);
  return work(pool);
}

}  // namespace minent::bindings
