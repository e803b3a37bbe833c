#include "targets/python/pytest_receipt.hpp"

#include <fmt/format.h>

#include "targets/python/adapter.hpp"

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

TestRun read_pytest_cases(const Manifest& regression, const std::vector<Json>& cases, const Strings& skip_frames) {
  using Outcome = TestRun::Outcome;
  TestRun result{.reason = ""};
  std::string absence;
  int passed = 0;
  int failed = 0;
  for (const Json& one : cases) {
    result.seconds += one.at("seconds").get<double>();
    result.coverage.opaque = result.coverage.opaque || one.contains("opaque");
    add_observations(one, result.seen);
    if (one.contains("failure") && one["failure"].at("phase") == "setup" && one["failure"].at("frames").empty()) {
      absence = fmt::format("its set-up failed: {} {}", one["failure"].value("type", ""),
                            one["failure"].value("message", ""));
    } else if (one.contains("failure")) {
      ++failed;
      result.failed_in_fixture = one["failure"].at("phase") != "call";
      Json failure = one["failure"];
      // A generated test's own frame is no part of the bug: the probe that found it had none.
      Json& frames = failure["frames"];
      while (!regression.adopted() && !frames.empty() && frames.back().at("file") == regression.test.file)
        frames.erase(frames.size() - 1);
      if (!result.failure || !regression.is_bug(*result.failure))
        result.failure = sign_exception(failure, regression.call, skip_frames);
    } else if (one.contains("skipped")) {
      absence = "the test was skipped: " + one["skipped"].get<std::string>();
    } else if (!one.value("started", false)) {
      absence = "pytest reported on the test, but its body never ran";
    } else if (!one.value("returned", false)) {
      absence = "the test's body raised, and something swallowed the exception";
    } else {
      ++passed;
    }
  }
  result.skipped_cases = !absence.empty();
  result.seen.cases = std::max(1, passed + failed);
  const bool swallowed = contains(absence, "swallowed");
  if (result.failure) {
    result.outcome = result.failure->kind == "timeout" ? Outcome::timed_out : Outcome::failed;
  } else if (passed < regression.receipt.cases || swallowed) {
    result.reason =
        absence.empty() ? fmt::format("only {} of its {} cases ran", passed, regression.receipt.cases) : absence;
    if (cases.empty()) result.reason = "pytest did not collect the test, or deselected it";
  } else {
    result.reason = why_redirected(regression.receipt, cases);
    result.outcome = result.reason.empty() ? Outcome::passed : Outcome::redirected;
  }
  return result;
}

void add_python_arcs(const Json& files, const std::string& phase, Coverage& coverage) {
  auto& arcs = coverage.arcs[phase];
  for (const Json& entry : files) {
    const std::string file = entry.at(0);
    const std::vector<int> numbers = entry.at(1);
    for (std::size_t i = 0; i + 1 < numbers.size(); i += 2) {
      arcs.insert({file, numbers[i], numbers[i + 1]});
      if (numbers[i + 1] > 0) coverage.lines[file].insert(numbers[i + 1]);
    }
  }
}

}  // namespace pawl
