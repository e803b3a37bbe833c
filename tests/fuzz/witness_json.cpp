// Minimizing JSON must keep it JSON, and keep what the failure needs.
#include <cassert>
#include <cstdint>

#include "base/json.hpp"
#include "capture/minimize.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pawl;
  const std::string witness(data, data + size);
  const auto fails = [](const std::string& text) { return try_parse_json(text) && contains(text, "7"); };
  if (size > 300 || !fails(witness)) return 0;
  Minimization record;
  [[maybe_unused]] const std::string small = minimize(witness, fails, true, 5, record);
  assert(fails(small) && small.size() <= size);
  return 0;
}
