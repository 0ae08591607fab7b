#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <optional>
#include <variant>

#include "bindings/keys.hpp"
#include "phrases/counts.hpp"
#include "phrases/joiner.hpp"

namespace minent::bindings {
namespace {

using CountArrays = std::tuple<PackedKeys, Array<Index>, Array<std::uint32_t>>;

phrases::CountsView as_counts_view(const CountArrays& arrays) {
  const auto& [keys, counts, splits] = arrays;
  return {as_view(keys), as_span(counts), as_span(splits)};
}

CountArrays update_phrase_counts(const CountArrays& previous_counts, const Array<TokenId>& ids,
                                 const Array<Index>& offsets, const PackedKeys& keys,
                                 const Array<Index>& counts, const PackedKeys& connectors,
                                 const std::string& delimiter) {
  phrases::PhraseCounts updated_counts = run_without_gil(1, [&](ThreadPool& pool) {
    return phrases::count_phrases(as_counts_view(previous_counts), {as_span(ids), as_span(offsets)},
                                  as_view(keys), as_span(counts),
                                  phrases::PhrasePattern(as_view(connectors), delimiter), pool);
  });
  return {to_arrays(std::move(updated_counts.keys)), to_array(std::move(updated_counts.counts)),
          to_array(std::move(updated_counts.splits))};
}

phrases::PhraseJoiner make_joiner(const CountArrays& counts, const PackedKeys& connectors,
                                  const std::string& delimiter,
                                  const std::variant<std::string, phrases::Scorer>& scoring, double min_count,
                                  double distinct_count, double token_count, double threshold) {
  const std::string* name = std::get_if<std::string>(&scoring);
  phrases::Scorer scorer = name ? phrases::make_scorer(*name, min_count, distinct_count, token_count)
                                : std::get<phrases::Scorer>(scoring);
  return {as_counts_view(counts), phrases::PhrasePattern(as_view(connectors), delimiter), std::move(scorer),
          name && *name != "npmi", threshold};
}

// Returns the list of make_item(token, score) for one sentence. It avoids the overhead of a thread pool and
// an encoded corpus, which would exceed the work.
template <class MakeItem>
py::list analyze_sentence(const phrases::PhraseJoiner& joiner, const py::iterable& sentence,
                          const MakeItem& make_item) {
  if (py::isinstance<py::str>(sentence))
    throw py::type_error("a sentence is a list of tokens; split the string first");
  const py::list tokens(sentence);
  KeyList keys;
  for (const py::handle token : tokens) {
    if (!py::isinstance<py::str>(token))
      throw py::type_error(py::str("the token {!r} is not a string").format(token));
    append_key(keys, token);
  }
  py::list items;
  joiner.analyze_sentence(keys.get_view(), [&](Index first, std::string_view phrase, double score) {
    items.append(phrase.empty() ? make_item(tokens[first], std::nullopt)
                                : make_item(to_python(phrase), score));
  });
  return items;
}

}  // namespace

void bind_phrases(py::module_& module) {
  module.def("count_phrases", update_phrase_counts, "previous_counts"_a, "ids"_a, "offsets"_a, "keys"_a,
             "counts"_a, "connectors"_a, "delimiter"_a);

  py::class_<phrases::PhraseJoiner>(module, "PhraseJoiner")
      .def(py::init(&make_joiner), "counts"_a, "connectors"_a, "delimiter"_a, "scoring"_a, "min_count"_a,
           "distinct_count"_a, "token_count"_a, "threshold"_a)
      .def(
          "analyze_sentence",
          [](const phrases::PhraseJoiner& self, const py::iterable& sentence) {
            return analyze_sentence(self, sentence, [](const py::object& token, std::optional<double> score) {
              return py::make_tuple(token, score);
            });
          },
          "sentence"_a)
      .def(
          "join_sentence",
          [](const phrases::PhraseJoiner& self, const py::iterable& sentence) {
            return analyze_sentence(self, sentence,
                                    [](py::object token, std::optional<double>) { return token; });
          },
          "sentence"_a)
      .def(
          "score_phrases",
          [](const phrases::PhraseJoiner& self, const CountArrays& counts) {
            return to_array(self.score_phrases(as_counts_view(counts)));
          },
          "counts"_a)
      .def(
          "join_corpus",
          [](const phrases::PhraseJoiner& self, const Array<TokenId>& ids, const Array<Index>& offsets,
             const PackedKeys& keys, int thread_count) {
            return to_arrays(run_without_gil(thread_count, [&](ThreadPool& pool) {
              return self.join_corpus({as_span(ids), as_span(offsets)}, as_view(keys), pool);
            }));
          },
          "ids"_a, "offsets"_a, "keys"_a, "thread_count"_a);
}

}  // namespace minent::bindings
