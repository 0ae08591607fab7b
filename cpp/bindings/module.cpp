#include <pybind11/stl.h>

#include <string>

#include "bindings/arrays.hpp"
#include "kernels/dispatch.hpp"

namespace minent::bindings {

void bind_keys(py::module_&);
void bind_corpus(py::module_&);
void bind_text(py::module_&);
void bind_word2vec(py::module_&);
void bind_formats(py::module_&);
void bind_neighbors(py::module_&);
void bind_phrases(py::module_&);
void bind_manifold(py::module_&);
void bind_graphs(py::module_&);
void bind_layout(py::module_&);
void bind_pmi(py::module_&);
void bind_topic_models(py::module_&);
void bind_info(py::module_&);

PYBIND11_MODULE(_core, module) {
  module.doc() = "minent's C++ core. The Python layer must validate all arguments.";
  module.def("get_instruction_set", [] { return std::string(kernels::select_kernels().name); });
  module.def("list_instruction_sets", [] {
    std::vector<std::string> names;
    for (const kernels::KernelTable* kernel_table : kernels::list_supported_kernels())
      names.emplace_back(kernel_table->name);
    return names;
  });
  bind_keys(module);
  bind_corpus(module);
  bind_text(module);
  bind_word2vec(module);
  bind_formats(module);
  bind_neighbors(module);
  bind_phrases(module);
  bind_manifold(module);
  bind_graphs(module);
  bind_layout(module);
  bind_pmi(module);
  bind_topic_models(module);
  bind_info(module);
}

}  // namespace minent::bindings
