#include "bindings/keys.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "corpus/key_table.hpp"

namespace minent::bindings {
namespace {

py::object steal_reference(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

PackedKeys pack_keys(const py::iterable& keys) {
  KeyList packed;
  for (const py::handle key : keys) {
    if (!append_key(packed, key)) {
      throw py::type_error(
          py::str("key {} is {!r}; keys are strings or integers").format(packed.size(), key));
    }
  }
  return to_arrays(std::move(packed));
}

std::string_view get_key(KeysView keys, Index i) {
  if (i < 0 || i >= keys.size()) {
    throw py::index_error("key index " + std::to_string(i) + " is out of range for " +
                          std::to_string(keys.size()) + " keys");
  }
  return keys[i];
}

PackedKeys take_keys(const PackedKeys& packed, const Array<Index>& indices) {
  const KeysView keys = as_view(packed);
  KeyList selected_keys;
  for (const Index i : as_span(indices)) selected_keys.push_back(get_key(keys, i));
  return to_arrays(std::move(selected_keys));
}

py::list unpack_keys(const PackedKeys& packed, const Array<Index>& indices) {
  const KeysView keys = as_view(packed);
  py::list list(indices.size());
  py::ssize_t next_index = 0;
  for (const Index i : as_span(indices)) list[next_index++] = to_python(get_key(keys, i));
  return list;
}

// Inserts all keys into `table`, and calls visit(index, is_new) for each.
template <class Visit>
void insert_keys(KeysView keys, KeyTable& table, ThreadPool& pool, const Visit& visit) {
  table.reserve(keys.size());
  Index distinct_count = 0;
  pool.run_ranges(keys.size(), 1 << 16, [&](Index begin, Index end, int) {
    table.visit_probes(keys, begin, end, [&](Index i, const KeyTable::Probe& probe) {
      const bool is_new = table.insert(probe) == distinct_count;
      distinct_count += is_new;
      visit(i, is_new);
    });
  });
}

Array<Index> find_keys(const PackedKeys& queries, const PackedKeys& candidates) {
  const KeysView query_keys = as_view(queries), keys = as_view(candidates);
  return to_array(run_without_gil(1, [&](ThreadPool& pool) {
    KeyTable table;
    std::vector<Index> first_indices, indices(query_keys.size());
    insert_keys(keys, table, pool, [&](Index i, bool is_new) {
      if (is_new) first_indices.push_back(i);
    });
    pool.run_ranges(query_keys.size(), 1 << 16, [&](Index begin, Index end, int) {
      table.visit_probes(query_keys, begin, end, [&](Index i, const KeyTable::Probe& probe) {
        const TokenId id = table.find(probe);
        indices[i] = id == KeyTable::kAbsent ? -1 : first_indices[id];
      });
    });
    return indices;
  }));
}

Array<Index> find_repeated_keys(const PackedKeys& packed) {
  const KeysView keys = as_view(packed);
  return to_array(run_without_gil(1, [&](ThreadPool& pool) {
    KeyTable table;
    std::vector<Index> duplicate_indices;
    insert_keys(keys, table, pool, [&](Index i, bool is_new) {
      if (!is_new) duplicate_indices.push_back(i);
    });
    return duplicate_indices;
  }));
}

// Returns the index of each key of `blocks` among the distinct keys, and those in order of first occurrence.
std::tuple<Array<std::int32_t>, PackedKeys> encode_keys(const std::vector<PackedKeys>& blocks) {
  std::vector<KeysView> views;
  Index key_count = 0;
  for (const PackedKeys& block : blocks) key_count += views.emplace_back(as_view(block)).size();
  Array<std::int32_t> ids(key_count);
  std::int32_t* next_id = ids.mutable_data();
  KeyList distinct_keys = run_without_gil(1, [&](ThreadPool& pool) {
    KeyTable table;
    for (const KeysView& keys : views) {
      pool.run_ranges(keys.size(), 1 << 16, [&](Index begin, Index end, int) {
        table.visit_probes(keys, begin, end, [&](Index, const KeyTable::Probe& probe) {
          *next_id++ = static_cast<std::int32_t>(table.insert(probe));
        });
      });
    }
    return std::move(table).release();
  });
  return {ids, to_arrays(std::move(distinct_keys))};
}

// Returns the high 32 bits of each hash. KeyTable indexes slots by the low bits, so keys that are partitioned
// by these values still spread evenly over a table.
Array<std::uint32_t> hash_keys(const PackedKeys& packed) {
  const KeysView keys = as_view(packed);
  std::vector<std::uint32_t> hashes(keys.size());
  for (Index i = 0; i < keys.size(); ++i)
    hashes[i] = static_cast<std::uint32_t>(KeyTable::Probe(keys[i]).hash >> 32);
  return to_array(std::move(hashes));
}

// 64-bit FNV-1a. Saved models store these values, so unlike the table's hash it must never change.
Array<std::uint64_t> fingerprint_keys(const PackedKeys& packed) {
  const KeysView keys = as_view(packed);
  std::vector<std::uint64_t> hashes(keys.size(), 0xCBF29CE484222325ULL);
  for (Index i = 0; i < keys.size(); ++i) {
    for (const char byte : keys[i]) hashes[i] = (hashes[i] ^ std::uint8_t(byte)) * 0x100000001B3ULL;
  }
  return to_array(std::move(hashes));
}

Array<Index> sort_keys(const PackedKeys& packed) {
  const KeysView keys = as_view(packed);
  return to_array(run_without_gil(1, [&](ThreadPool& pool) {
    std::vector<Index> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::uint16_t comparison_count = 0;
    std::sort(order.begin(), order.end(), [&](Index a, Index b) {
      if (++comparison_count == 0) pool.throw_if_cancelled();
      return keys[a] < keys[b];
    });
    return order;
  }));
}

}  // namespace

py::object to_python(std::string_view key) {
  const auto tag = static_cast<unsigned char>(key.empty() ? 0 : key[0]);
  if (tag != kPositiveTag && tag != kNegativeTag) {
    return steal_reference(
        PyUnicode_DecodeUTF8(key.data(), static_cast<py::ssize_t>(key.size()), "surrogatepass"));
  }
  std::uint64_t magnitude = 0;
  for (std::size_t i = key.size() - 1; i > 0; --i) magnitude = magnitude << 8 | std::uint8_t(key[i]);
  const py::object value = py::int_(magnitude);
  return tag == kNegativeTag ? -value : value;
}

bool append_key(KeyList& keys, py::handle key) {
  PyObject* const object = key.ptr();
  if (PyUnicode_Check(object)) {
    if (PyUnicode_IS_ASCII(object)) {
      keys.push_back({static_cast<const char*>(PyUnicode_DATA(object)),
                      static_cast<std::size_t>(PyUnicode_GET_LENGTH(object))});
    } else {
      // PyUnicode_AsUTF8 would cache a UTF-8 copy inside each of the user's string objects.
      const py::object bytes = steal_reference(PyUnicode_AsEncodedString(object, nullptr, "surrogatepass"));
      keys.push_back(
          {PyBytes_AS_STRING(bytes.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))});
    }
    return true;
  }
  if (!PyIndex_Check(object) || PySequence_Check(object)) return false;
  const py::object value = steal_reference(PyNumber_Index(object));
  const bool negative = value < py::int_(0);
  const std::uint64_t magnitude = PyLong_AsUnsignedLongLong((negative ? -value : value).ptr());
  if (magnitude == UINT64_MAX && PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    throw py::value_error(
        py::str("the key {} needs more than 64 bits; convert it to a string").format(value));
  }
  keys.push_back(IntegerKey(magnitude, negative).get_bytes());
  return true;
}

void bind_keys(py::module_& module) {
  module.def("pack_keys", pack_keys, "keys"_a);
  module.def("take_keys", take_keys, "packed"_a, "indices"_a);
  module.def("unpack_keys", unpack_keys, "packed"_a, "indices"_a);
  module.def("encode_keys", encode_keys, "blocks"_a);
  module.def("hash_keys", hash_keys, "packed"_a);
  module.def("fingerprint_keys", fingerprint_keys, "packed"_a);
  module.def("find_repeated_keys", find_repeated_keys, "packed"_a);
  module.def("sort_keys", sort_keys, "packed"_a, "Returns the indices that sort the keys by their bytes.");
  module.def("find_keys", find_keys, "queries"_a, "candidates"_a,
             "Returns the first index of each query in `candidates`, or -1 if it is absent.");
}

}  // namespace minent::bindings
