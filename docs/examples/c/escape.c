#include "escape.h"

int sum_escapes(const unsigned char* text, size_t size) {
  int sum = 0;
  for (size_t i = 0; i < size; ++i) {
    if (text[i] == '%') sum += text[i + 1];
  }
  return sum;
}
