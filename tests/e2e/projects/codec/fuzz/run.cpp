#include <cstdint>

#include "codec.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  codec::run(reinterpret_cast<const char*>(data), size);
  return 0;
}
