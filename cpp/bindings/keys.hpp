// Conversions between Python str and int keys and their byte encoding.
#pragma once

#include <tuple>

#include "bindings/arrays.hpp"
#include "corpus/keys.hpp"
#include "corpus/text.hpp"

namespace minent::bindings {

// The `bytes` and `offsets` arrays of a KeysView.
using PackedKeys = std::tuple<Array<std::uint8_t>, Array<Index>>;

// Encodes and appends `key`. Returns false if it is neither a string nor an integer.
bool append_key(KeyList& keys, py::handle key);
py::object to_python(std::string_view key);

inline KeysView as_view(const PackedKeys& keys) {
  return {as_span(std::get<0>(keys)), as_span(std::get<1>(keys))};
}

inline PackedKeys to_arrays(KeyList keys) {
  return {to_array(std::move(keys.bytes)), to_array(std::move(keys.offsets))};
}

inline auto to_arrays(EncodedCorpus corpus) {
  return std::tuple(to_array(std::move(corpus.ids)), to_array(std::move(corpus.offsets)),
                    to_arrays(std::move(corpus.keys)), to_array(std::move(corpus.counts)));
}

}  // namespace minent::bindings
