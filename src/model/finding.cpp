#include "model/finding.hpp"

#include <array>

namespace pawl {

std::string_view to_string(Status status) {
  return std::array{"supported", "exploratory", "expected"}.at(static_cast<std::size_t>(status));
}

std::string_view to_string(Regression regression) {
  return std::array{"none", "saved", "known", "not_ready"}.at(static_cast<std::size_t>(regression));
}

std::string_view to_string(PassedOver::Why why) {
  return std::array{"passes_without_fix", "new_api", "fails_today", "inconclusive", "flaky"}.at(
      static_cast<std::size_t>(why));
}

std::string_view to_string(Account::State state) {
  return std::array{"guarded", "unguarded", "rewritten", "inconclusive", "not_tried"}.at(
      static_cast<std::size_t>(state));
}

std::string_view to_string(Account::Guard guard) {
  return std::array{"", "own_test", "other_test", "generated_test"}.at(static_cast<std::size_t>(guard));
}

Finding finding_of(const Manifest& manifest) {
  return {.id = manifest.id,
          .kind = manifest.kind,
          .target = manifest.target,
          .call = manifest.call,
          .regression = Regression::known,
          .reason = manifest.retired ? "retired: " + manifest.retired->describe() : "",
          .signature = manifest.signature,
          .basis = manifest.basis,
          .manifest = manifest};
}

std::string claims_of(const Finding& finding) {
  if (finding.manifest && finding.manifest->adopted()) {
    return "The test failed without its fix.\nNot claimed: that it notices every way in which the bug can return.";
  }
  switch (finding.status) {
    case Status::expected: return "The target rejects this input as it documents.\nNot claimed: that this is a defect.";
    case Status::exploratory:
      return "This failure was observed, and may be worth a look.\nNot claimed: that it is a defect, or that it will "
             "happen "
             "again.";
    case Status::supported: break;
  }
  return "This input failed this way in every replay.\n"
         "Not claimed: the root cause, that no smaller input exists, or who wrote the input.";
}

}  // namespace pawl
