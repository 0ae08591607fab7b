#include "bindings/keys.hpp"
#include "formats/read.hpp"
#include "formats/write.hpp"

namespace minent::bindings {
namespace {

template <class Format>
void write_chunks(const py::function& write, int thread_count, const Format& format) {
  for (const std::string& chunk : run_without_gil(thread_count, format)) {
    write(py::memoryview::from_memory(chunk.data(), static_cast<py::ssize_t>(chunk.size())));
  }
}

}  // namespace

void bind_formats(py::module_& module) {
  module.def(
      "read_rows",
      [](const py::bytes& bytes, Array<float> vectors, bool binary, Index first_row, int thread_count) {
        const std::string_view data = bytes;
        const Matrix<float> out = as_writable_matrix(vectors);
        const formats::ParsedRows parsed = run_without_gil(thread_count, [&](ThreadPool& pool) {
          return (binary ? formats::parse_binary_rows : formats::parse_text_rows)(data, out, first_row, pool);
        });
        return std::tuple(parsed.row_count, parsed.byte_count, py::bytes(parsed.labels));
      },
      "data"_a, "vectors"_a.noconvert(), "binary"_a, "first_row"_a, "thread_count"_a,
      "Returns the row count, the number of bytes consumed, and the newline-terminated labels.");
  module.def(
      "write_rows",
      [](const py::function& write, const PackedKeys& labels, const Array<float>& vectors, bool binary,
         int thread_count) {
        write_chunks(write, thread_count, [&](ThreadPool& pool) {
          return formats::format_rows(as_view(labels), as_matrix(vectors), binary, pool);
        });
      },
      "write"_a, "labels"_a, "vectors"_a, "binary"_a, "thread_count"_a);
  module.def(
      "write_text",
      [](const py::function& write, const Array<TokenId>& ids, const Array<Index>& offsets,
         const PackedKeys& keys, Index begin, Index end, int thread_count) {
        write_chunks(write, thread_count, [&](ThreadPool& pool) {
          return formats::format_text({as_span(ids), as_span(offsets)}, as_view(keys), begin, end, pool);
        });
      },
      "write"_a, "ids"_a, "offsets"_a, "keys"_a, "begin"_a, "end"_a, "thread_count"_a);
}

}  // namespace minent::bindings
