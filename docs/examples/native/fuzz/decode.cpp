#include <cstdint>

#include "../src/url.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  decode(reinterpret_cast<const char*>(data), size);
  return 0;
}
