#include "kernels/kernel.h"

namespace firn::kernels {

const std::map<std::string, Kernel, std::less<>>& all_kernels() {
  static const auto kernels = [] {
    std::map<std::string, Kernel, std::less<>> all;
    for (const auto family : {conversion_kernels, number_kernels, bit_kernels, hash_kernels, text_kernels,
                              encoding_kernels, regexp_kernels, similarity_kernels, address_kernels, time_kernels,
                              variant_kernels, structured_kernels, xml_kernels, statistic_kernels, standard_kernels}) {
      for (const Kernel& kernel : family()) all.emplace(kernel.name, kernel);
    }
    return all;
  }();
  return kernels;
}

std::string kernel_name(plan::Function function) { return "firn_" + std::string(plan::name_of(function)); }

const Kernel* find_kernel(plan::Function function) {
  const auto found = all_kernels().find(kernel_name(function));
  return found == all_kernels().end() ? nullptr : &found->second;
}

}  // namespace firn::kernels
