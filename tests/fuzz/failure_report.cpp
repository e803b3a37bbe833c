// Whatever a dying program prints must give a signature that can be stored and put into a comment.
#include <cassert>
#include <cstdint>

#include "base/json.hpp"
#include "failure/signatures.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pawl;
  const std::string output(data, data + size);
  const auto report = read_failure_report(output);
  const auto in_project = [](const Frame& frame) { return !frame.file.empty(); };
  const Signature signature =
      report ? failure_signature(*report, in_project, {}) : failure_signature(Termination{}, telling_line(output));
  assert(Json::parse(compact_json(signature.message)) == signature.message);
  for ([[maybe_unused]] const auto& line : describe_failure(signature))
    assert(!contains(line, "\n") && !line.ends_with('\\'));
  return 0;
}
