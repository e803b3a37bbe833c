#include "frameworks/pytest/pytest_receipt.hpp"

#include <fmt/format.h>

#include "python/exceptions.hpp"

namespace pawl {
namespace {

bool is_installed_copy(const std::string& file) { return file.starts_with("site-packages/"); }

std::string why_redirected(const Receipt& receipt, const std::vector<Json>& cases) {
  for (const Json& one : cases) {
    for (const auto& name : one.value("foreign", Strings())) {
      if (!is_in(name, receipt.allowed))
        return name + " stands in for code that the test should reach: a stub, patch or wrapper";
    }
  }
  for (std::size_t i = 0; i < receipt.entries.size(); ++i) {
    const Site& entry = receipt.entries[i];
    const bool reached = std::ranges::any_of(cases, [&](const Json& one) {
      if (!one.contains("entry_states")) return false;
      if (one["entry_states"].at(i) != "gone") return one["entry_states"].at(i) == "entered";
      // It was renamed or moved; then any product code will do, but not an installed copy of it.
      return std::ranges::any_of(one.at("product_files").get<Strings>(), [&](const std::string& file) {
        return is_installed_copy(file) == is_installed_copy(entry.file);
      });
    });
    if (!reached) return fmt::format("the test passed without entering {} in {}", entry.function, entry.file);
  }
  return "";
}

void add_observations(const Json& one, Receipt& seen) {
  for (const Json& entry : one.value("entries", Json::array())) {
    if (const Site site{entry.at(0), entry.at(1)}; !is_in(site, seen.entries)) seen.entries.push_back(site);
  }
  for (const auto& name : one.value("foreign", Strings())) {
    if (!is_in(name, seen.allowed)) seen.allowed.push_back(name);
  }
}

}  // namespace

RunFacts read_pytest_cases(const TestSpec& regression, const std::vector<Json>& cases, const Strings& skip_frames,
                           const Layout& layout) {
  RunFacts facts{.obstacle = std::nullopt};
  int failed = 0;
  if (cases.empty()) facts.absence = {"pytest did not collect the test, or deselected it", "", Cause::switched_off};
  for (const Json& one : cases) {
    facts.seconds += one.at("seconds").get<double>();
    facts.coverage.opaque = facts.coverage.opaque || one.contains("opaque");
    add_observations(one, facts.seen);
    for (const auto& file : one.value("product_files", Strings())) facts.loaded.insert(file);
    if (one.contains("failure")) facts.output += one["failure"].value("message", "") + "\n";
    if (one.contains("failure") && one["failure"].at("phase") == "setup" && one["failure"].at("outside_project")) {
      facts.absence = fmt::format("its set-up failed: {} {}", one["failure"].value("type", ""),
                                  one["failure"].value("message", ""));
    } else if (one.contains("failure")) {
      ++failed;
      facts.failed_in_fixture = one["failure"].at("phase") != "call";
      const Json& failure = one["failure"];
      const Signature seen = exception_signature(failure, regression.call, skip_frames);
      facts.failed_cases.push_back({one.value("name", ""), seen, failure.value("saw", seen.message), true});
      const auto likeness = [&](const Signature& other) {
        return std::pair(other.key == regression.signature.key, regression.is_bug(other, layout));
      };
      if (!facts.failure || likeness(seen) > likeness(*facts.failure)) facts.failure = seen;
      for (const Json& later : one.value("later_failures", Json::array())) {
        const Signature more = exception_signature(later, regression.call, skip_frames);
        facts.failed_cases.push_back({one.value("name", ""), more, later.value("saw", more.message), true});
      }
    } else if (one.contains("skipped")) {
      facts.skipped_cases.insert(one.value("name", ""));
      facts.absence = {"the test was skipped: " + one["skipped"].get<std::string>(), "", Cause::switched_off};
    } else if (!one.value("started", false)) {
      facts.absence = "pytest reported on the test, but its body never ran";
    } else if (!one.value("returned", false)) {
      facts.obstacle = "the test's body raised, and something swallowed the exception";
    } else {
      ++facts.passed;
      facts.passed_cases.insert(one.value("name", ""));
    }
  }
  facts.seen.cases = std::max(1, facts.passed + failed);
  facts.bypass = why_redirected(regression.receipt, cases);
  return facts;
}

}  // namespace pawl
