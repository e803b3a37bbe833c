#include "url.hpp"

static int hex(char digit) { return (digit & 15) + (digit > '9' ? 9 : 0); }

std::string decode(const char* text, std::size_t size) {
  std::string plain;
  for (std::size_t i = 0; i < size; ++i) {
    if (text[i] == '%') {
      plain += static_cast<char>(hex(text[i + 1]) * 16 + hex(text[i + 2]));
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}
