#include <pybind11/stl.h>

#include "bindings/keys.hpp"
#include "text/discovery.hpp"
#include "text/separation.hpp"

namespace minent::bindings {

void bind_text(py::module_& module) {
  using Classes = Array<std::uint8_t>;
  using text::CharacterTable;
  using text::Segmenter;
  module.def(
      "extract_words",
      [](const py::bytes& bytes, const Classes& classes, int thread_count) {
        const std::string_view utf8 = bytes;
        const CharacterTable characters(as_span(classes));
        return py::bytes(run_without_gil(
            thread_count, [&](ThreadPool& pool) { return text::extract_words(utf8, characters, pool); }));
      },
      "text"_a, "classes"_a, "thread_count"_a);
  module.def(
      "discover_words",
      [](const py::bytes& bytes, const Classes& classes, int thread_count) {
        const std::string_view utf8 = bytes;
        const CharacterTable characters(as_span(classes));
        auto [words, counts] = run_without_gil(
            thread_count, [&](ThreadPool& pool) { return text::discover_words(utf8, characters, pool); });
        return std::tuple(to_arrays(std::move(words)), to_array(std::move(counts)));
      },
      "text"_a, "classes"_a, "thread_count"_a);
  py::class_<Segmenter>(module, "Segmenter")
      .def(py::init([](const Classes& classes, const PackedKeys& words, const Array<Index>& counts,
                       const PackedKeys& known_words) {
             return Segmenter(CharacterTable(as_span(classes)), as_view(words), as_span(counts),
                              as_view(known_words));
           }),
           "classes"_a.noconvert(), "words"_a, "counts"_a, "known_words"_a, py::keep_alive<1, 2>())
      .def(
          "separate_words",
          [](const Segmenter& self, const py::bytes& bytes, int thread_count) {
            const std::string_view utf8 = bytes;
            return py::bytes(run_without_gil(
                thread_count, [&](ThreadPool& pool) { return self.separate_words(utf8, pool); }));
          },
          "text"_a, "thread_count"_a);
}

}  // namespace minent::bindings
