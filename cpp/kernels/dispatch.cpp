#include "kernels/dispatch.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

namespace minent::kernels {

extern const KernelTable emulated, baseline, avx2, avx512;

std::vector<const KernelTable*> list_supported_kernels() {
  std::vector<const KernelTable*> tables;
#ifdef MINENT_HAS_EMULATED
  tables.push_back(&emulated);
#endif
  tables.push_back(&baseline);
#ifdef MINENT_HAS_AVX2
  // These built-ins also check that the operating system saves the wide registers.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return tables;
  tables.push_back(&avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    tables.push_back(&avx512);
  }
#endif
  return tables;
}

const KernelTable& select_kernels() {
  static const auto tables = list_supported_kernels();
  const char* requested_name = std::getenv("MINENT_ISA");
  if (requested_name == nullptr || *requested_name == '\0') return *tables.back();
  std::string names;
  for (const KernelTable* table : tables) {
    if (std::string(requested_name) == table->name) return *table;
    names += (names.empty() ? "" : ", ") + std::string(table->name);
  }
  throw std::invalid_argument("MINENT_ISA=" + std::string(requested_name) +
                              " cannot run on this processor; unset it or choose one of: " + names);
}

}  // namespace minent::kernels
