#include <pybind11/stl.h>

#include <optional>

#include "bindings/keys.hpp"
#include "corpus/encoder.hpp"
#include "corpus/events.hpp"

namespace minent::bindings {
namespace {

constexpr Index kBlockTokens = 1 << 19;

[[noreturn]] void throw_invalid_sentence(Index sentence_index, py::handle sentence) {
  const py::object sentence_repr = py::module_::import("reprlib").attr("repr")(sentence);
  const bool is_string = py::isinstance<py::str>(sentence) || py::isinstance<py::bytes>(sentence);
  const char* remedy = is_string ? "; split each string first, or give Corpus.from_sentences(texts, "
                                   "tokenizer='words'), or for Chinese, 'segmenter'"
                                 : "";
  if (py::isinstance<py::dict>(sentence)) remedy = "; for counts, give list(Counter(d).elements())";
  throw py::type_error(
      py::str("sentence {} is {}, not a list of tokens{}").format(sentence_index, sentence_repr, remedy));
}

// Returns a set's tokens in a fixed order, since its own order depends on PYTHONHASHSEED.
py::object sort_tokens(py::handle tokens) {
  const py::module_ builtins = py::module_::import("builtins");
  return builtins.attr("sorted")(tokens, "key"_a = builtins.attr("repr"));
}

void add_sentences(Encoder& encoder, const py::iterable& sentences, int thread_count,
                   const py::function& after_block) {
  KeyList tokens;
  std::vector<Index> ends;
  const auto flush_block = [&] {
    check_signals();
    run_without_gil(thread_count, [&](ThreadPool& pool) {
      encoder.add_keys(tokens.get_view(), {ends.data(), static_cast<Index>(ends.size())}, pool);
    });
    tokens = {};
    ends.clear();
    after_block();
  };
  Index sentence_index = 0;
  for (const py::handle sentence : sentences) {
    if (py::isinstance<py::str>(sentence) || py::isinstance<py::bytes>(sentence) ||
        py::isinstance<py::dict>(sentence) || !py::isinstance<py::iterable>(sentence)) {
      throw_invalid_sentence(sentence_index, sentence);
    }
    const py::object ordered_tokens = py::isinstance<py::anyset>(sentence)
                                          ? sort_tokens(sentence)
                                          : py::reinterpret_borrow<py::object>(sentence);
    for (const py::handle token : ordered_tokens) {
      if (tokens.size() == kBlockTokens) flush_block();
      if (!append_key(tokens, token)) {
        throw py::type_error(
            py::str("sentence {} holds {!r}; tokens are strings or integers").format(sentence_index, token));
      }
    }
    ends.push_back(tokens.size());
    if (static_cast<Index>(ends.size()) == kBlockTokens) flush_block();
    ++sentence_index;
  }
  flush_block();
}

}  // namespace

void bind_corpus(py::module_& module) {
  module.def(
      "group_events",
      [](const Array<std::int32_t>& groups, const Array<std::int32_t>& items,
         const Array<std::int64_t>& times, Index group_count, const PackedKeys& item_keys, int thread_count) {
        check_argument(groups.size() <= UINT32_MAX, "an event table has at most 4,294,967,295 rows");
        const EventsView events{as_span(groups), as_span(items), as_span(times), group_count,
                                as_view(item_keys)};
        return to_arrays(
            run_without_gil(thread_count, [&](ThreadPool& pool) { return group_events(events, pool); }));
      },
      "groups"_a, "items"_a, "times"_a, "group_count"_a, "item_keys"_a, "thread_count"_a);
  py::class_<Encoder>(module, "Encoder")
      .def(py::init<>())
      .def(
          "add_text",
          [](Encoder& self, const py::bytes& bytes, int thread_count) {
            const std::string_view text = bytes;
            run_without_gil(thread_count, [&](ThreadPool& pool) { self.add_text(text, pool); });
          },
          "text"_a, "thread_count"_a)
      .def("add_sentences", add_sentences, "sentences"_a, "thread_count"_a, "after_block"_a)
      .def(
          "add_integers",
          [](Encoder& self, const Array<std::uint64_t>& tokens, const Array<Index>& ends,
             std::optional<std::uint64_t> pad, int thread_count) {
            run_without_gil(thread_count, [&](ThreadPool& pool) {
              self.add_integers(as_span(tokens), as_span(ends), pad ? &*pad : nullptr, pool);
            });
          },
          "tokens"_a, "ends"_a, "pad"_a, "thread_count"_a)
      .def(
          "mark_emptied_sentences",
          [](Encoder& self, const Array<std::uint8_t>& is_emptied) {
            self.mark_emptied_sentences(as_span(is_emptied));
          },
          "is_emptied"_a)
      .def("take_empty_document_mask",
           [](Encoder& self) { return to_array(self.take_empty_document_mask()); })
      .def("count_text_bytes", &Encoder::count_text_bytes)
      .def("count_table_bytes", &Encoder::count_table_bytes)
      .def("take_text",
           [](Encoder& self) {
             auto [ids, offsets] = self.take_text();
             return std::tuple(to_array(std::move(ids)), to_array(std::move(offsets)));
           })
      .def("take_table", [](Encoder& self) {
        auto [keys, counts] = self.take_table();
        return std::tuple(to_arrays(std::move(keys)), to_array(std::move(counts)));
      });
}

}  // namespace minent::bindings
