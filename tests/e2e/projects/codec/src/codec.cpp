// Each function has a planted bug, which the tests fix by defining its SAFE_ constant as true.
#include "codec.hpp"

#include <cassert>
#include <string>

namespace codec {

constexpr bool SAFE_peek = false;
constexpr bool SAFE_scale = false;
constexpr bool SAFE_balance = false;
constexpr bool SAFE_lookup = false;
constexpr bool SAFE_borrow = false;
constexpr bool SAFE_descend = false;

int peek(const char* at, const char* end) {
  if (SAFE_peek && at + 1 == end) return 0;
  return at[1];
}

int scale(int letter) {
  if (SAFE_scale) letter = 1;
  return letter * 1000000000;
}

int balance(int depth) {
  if (!SAFE_balance) --depth;
  assert(depth >= 0);
  return depth;
}

int lookup(std::size_t index) {
  if (SAFE_lookup) index = 0;
  return std::string("ab").at(index);
}

int borrow() {
  char* block = new char[8];
  if (SAFE_borrow) delete[] block;
  return 1;
}

int descend(int level) {
  if (SAFE_descend || level < 0) return 0;
  return descend(level % 2 + 1) + 1;
}

int run(const char* text, std::size_t size) {
  int sum = 0;
  for (const char* at = text; at != text + size; ++at) {
    if (*at == 'P') sum += peek(at, text + size) % 2;
    if (*at == 'S') sum += scale(*at) % 7;
    if (*at == 'B') sum += balance(0);
    if (*at == 'L') sum += lookup(size + 1);
    if (*at == 'K') sum += borrow();
    if (*at == 'D') sum += descend(0);
    if (*at == 'R') throw Rejected("no R, please");
  }
  return sum;
}

}  // namespace codec
