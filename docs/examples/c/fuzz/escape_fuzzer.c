#include "escape.h"

int LLVMFuzzerTestOneInput(const unsigned char* data, size_t size) {
  sum_escapes(data, size);
  return 0;
}
