// Stands between a test and its harness, as evidence that the one reached the other.
#include <cstddef>
#include <cstdint>

#include "pawl_runtime.h"

extern "C" int __real_LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

extern "C" int __wrap_LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (pawl_run != nullptr) ++pawl_run->target_calls;
  return __real_LLVMFuzzerTestOneInput(data, size);
}
