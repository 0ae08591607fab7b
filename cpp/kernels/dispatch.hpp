// Selects the kernels for the current processor at run time.
#pragma once

#include <vector>

#include "kernels/kernels.hpp"

namespace minent::kernels {

// Returns the kernel tables that this processor supports, slowest first.
std::vector<const KernelTable*> list_supported_kernels();

// Returns the fastest supported table, or the one named by the environment variable MINENT_ISA.
const KernelTable& select_kernels();

}  // namespace minent::kernels
