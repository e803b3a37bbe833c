#include "targets/native/receipt.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/paths.hpp"

namespace pawl {

using Place = Symbolizer::Place;

struct NativeReceipts::Evidence {
  const Manifest& regression;
  const ForkedRun& run;
  std::vector<const Place*> executed;  ///< One place in each function, in order, the standard library included.
  std::vector<const Place*> product;   ///< Those in the project, outside its tests.
  std::vector<const Place*> linked;    ///< The project's functions in the program, executed or not.

  [[nodiscard]] bool reached(const Site& site) const {
    return std::ranges::any_of(product, [&](const Place* place) { return place->site() == site; });
  }
};

namespace {

bool belongs_to_tests(const std::string& file, const Manifest& regression, const TargetConfig& target) {
  return file == regression.test.file || is_in(file, target.harness) || is_test_side(file);
}

/// The runtime functions that the compiler calls for the check that saw a bug.
Strings handlers_for(const Receipt& receipt) {
  if (receipt.detector == "address") return {"__asan_report_load4", "__asan_report_store4"};
  if (receipt.detector != "undefined") return {};
  const std::string& check = receipt.check;
  if (check == "signed-integer-overflow") return {"__ubsan_handle_add_overflow"};
  if (contains(check, "shift")) return {"__ubsan_handle_shift_out_of_bounds"};
  if (contains(check, "divide")) return {"__ubsan_handle_divrem_overflow"};
  if (contains(check, "out-of-bounds")) return {"__ubsan_handle_out_of_bounds"};
  return {"__ubsan_handle_type_mismatch"};
}

Strings used_leak_suppressions(const std::string& output) {
  static const RE2 row(R"((?m)^ +\d+ +\d+ (.+)$)", RE2::Latin1);
  Strings used;
  const auto table = output.find("Suppressions used:");
  re2::StringPiece rest(table == std::string::npos ? "" : &output[table]);
  for (std::string pattern; RE2::FindAndConsume(&rest, row, &pattern);)
    used.push_back("the suppression leak:" + pattern);
  return used;
}

std::string unqualified(const std::string& function) { return split(function, "::").back(); }

}  // namespace

TestRun NativeReceipts::read(const Manifest& regression, const ForkedRun& run, bool observe) {
  using Outcome = TestRun::Outcome;
  const Evidence evidence = gather(regression, run);
  TestRun result{.reason = "",
                 .failure = sign_run(run, symbols_, target_.skip_frames),
                 .skipped_cases = run.skipped > 0,
                 .seconds = run.process.seconds};
  if (observe) result.seen = observed(evidence, result.failure);
  if (result.failure) {
    // Ending the process from inside the test is a failure only for the regression that guards against it.
    const bool left_early = result.failure->kind == "exit" && !regression.signature.kind.empty() &&
                            !regression.is_bug(*result.failure) &&
                            (result.failure->type == "exit" || run.process.end.clean());
    if (left_early) return {.reason = "the process exited before the test had ended", .seconds = result.seconds};
    result.outcome = result.failure->kind == "timeout" ? Outcome::timed_out : Outcome::failed;
  } else if (run.passed < regression.receipt.cases) {
    result.reason = run.skipped > 0  ? "the test skipped itself"
                    : run.passed > 0 ? fmt::format("only {} of its {} cases ran", run.passed, regression.receipt.cases)
                                     : "the program did not run the test: it is disabled, filtered out or not compiled";
  } else if (result.reason = why_redirected(evidence); !result.reason.empty()) {
    result.outcome = Outcome::redirected;
  } else if (result.reason = why_blind(evidence); result.reason.empty()) {
    result.outcome = Outcome::passed;
  }
  return result;
}

NativeReceipts::Evidence NativeReceipts::gather(const Manifest& regression, const ForkedRun& run) const {
  Evidence evidence{regression, run, {}, {}, {}};
  std::set<const ElfModule::Function*> seen;
  for (const auto& block : run.blocks) {
    const Place& place = symbols_.caller(block);
    if (place.function == nullptr || !seen.insert(place.function).second) continue;
    evidence.executed.push_back(&place);
    if (!place.frame.function.empty() && !belongs_to_tests(place.frame.file, regression, target_))
      evidence.product.push_back(&place);
  }
  for (const auto& module : run.modules) append(evidence.linked, symbols_.functions_of(module));
  return evidence;
}

Receipt NativeReceipts::observed(const Evidence& evidence, const std::optional<Signature>& failure) {
  Receipt receipt{.cases = std::max(1, evidence.run.passed + evidence.run.failed)};
  if (!evidence.product.empty()) receipt.entries.push_back(evidence.product.front()->site());
  const auto report = read_failure_report(evidence.run.process.err);
  if (!failure || !report || report->kind != failure->kind || failure->type == "expectation") return receipt;

  receipt.detector = report->detector;
  std::optional<Site> outermost;
  for (Frame frame : report->stacks.empty() ? Stack() : report->stacks.front()) {
    if (!symbols_.resolve(frame)) continue;
    if (receipt.detector == "assertion" && receipt.check.empty() && frame.function == failure->function) {
      receipt.check = contains(frame.statement, "assert (") ? "assert" : split(frame.statement, " ").front();
    }
    if (evidence.reached({frame.file, frame.function}) && !frame.function.empty())
      outermost = {frame.file, frame.function};
  }
  if (outermost && !is_in(*outermost, receipt.entries)) receipt.entries.push_back(*outermost);
  if (receipt.detector == "undefined") receipt.check = failure->type;
  receipt.allowed = opt_outs(evidence, *failure, receipt.detector);
  return receipt;
}

std::string NativeReceipts::why_redirected(const Evidence& evidence) const {
  const Manifest& regression = evidence.regression;
  if (!regression.adopted() && evidence.run.target_calls == 0) return "the test passed without calling the harness";
  const auto still_stands = [&](const Site& site) { return symbols_.sources()[site.file].defines(site.function); };

  std::vector<Site> sites = regression.receipt.entries;
  sites.push_back({regression.signature.file, regression.signature.function});
  for (const auto& site : sites) {
    const bool is_linked =
        std::ranges::any_of(evidence.linked, [&](const Place* place) { return place->site() == site; });
    if (site.function.empty() || is_linked || !still_stands(site)) continue;
    for (const Place* place : evidence.executed) {
      if (place->frame.function != site.function) continue;
      return fmt::format("{} ran from {}, in place of the one in {}", site.function, place->frame.file, site.file);
    }
  }

  // Code that was renamed or moved is found no more; then any product code will do.
  std::vector<Site> standing = regression.receipt.entries;
  std::erase_if(standing, [&](const Site& site) { return !still_stands(site); });
  const bool reached = standing.empty()
                           ? regression.receipt.entries.empty() || !evidence.product.empty()
                           : std::ranges::any_of(standing, [&](const Site& site) { return evidence.reached(site); });
  if (reached) return "";
  const Site& entry = regression.receipt.entries.back();
  return fmt::format("the test passed without entering {} in {}", entry.function, entry.file);
}

std::vector<const Place*> NativeReceipts::home_of(const Evidence& evidence, const Signature& bug) const {
  std::set<std::string> files;
  for (const Place* place : evidence.linked) {
    const bool same_function = !bug.function.empty() && place->frame.function == bug.function;
    if (same_function || place->frame.file == bug.file) files.insert(place->frame.file);
  }
  // With the function gone, its code may be anywhere that the test reaches.
  const bool gone =
      std::ranges::none_of(evidence.linked, [&](const Place* place) { return place->frame.function == bug.function; });
  for (const Place* place : gone ? evidence.product : std::vector<const Place*>()) files.insert(place->frame.file);
  std::vector<const Place*> home = evidence.linked;
  std::erase_if(home, [&](const Place* place) { return !files.contains(place->frame.file); });
  return home;
}

Strings NativeReceipts::opt_outs(const Evidence& evidence, const Signature& bug, const std::string& detector) {
  std::set<std::string> found;
  if (detector == "leak") {
    for (const auto& suppression : used_leak_suppressions(evidence.run.process.err)) found.insert(suppression);
    for (const Place* place : evidence.executed) {
      for (const auto& call : place->function->detector_calls) {
        if (call != "__assert_fail")
          found.insert(call + (place->frame.function.empty() ? "" : " in " + place->frame.function));
      }
    }
  } else if (detector == "address" || detector == "undefined") {
    const bool failed = !evidence.run.process.end.clean();
    for (const Place* place : home_of(evidence, bug)) {
      // A failing run stops early, so it vouches for the opt-outs that it did not reach, too.
      if (!failed && place->frame.function != bug.function && !evidence.reached(place->site())) continue;
      const auto& names = units_.opted_out(place->unit, detector);
      if (names.contains("*")) found.insert("a pragma in " + place->frame.file);
      if (names.contains(unqualified(place->frame.function))) found.insert("an attribute of " + place->frame.function);
    }
  }
  return {found.begin(), found.end()};
}

std::string NativeReceipts::why_assertion_is_off(const Evidence& evidence) const {
  const Signature& bug = evidence.regression.signature;
  const std::string& macro = evidence.regression.receipt.check;
  std::vector<const Place*> asserting = home_of(evidence, bug);
  std::erase_if(asserting, [&](const Place* place) {
    const CppSource& source = symbols_.sources()[place->frame.file];
    const Declaration* function = source.function_at(place->frame.line, place->frame.column);
    return function == nullptr || !is_in(macro, source.slice(function->body, function->end));
  });
  if (std::ranges::any_of(asserting, [&](const Place* place) { return place->frame.function == bug.function; })) {
    std::erase_if(asserting, [&](const Place* place) { return place->frame.function != bug.function; });
  }
  const bool live = std::ranges::any_of(
      asserting, [](const Place* place) { return place->function->detector_calls.contains("__assert_fail"); });
  if (asserting.empty() || live) return "";
  return fmt::format("{}() in {} ({}) was compiled to nothing; look for NDEBUG or a macro", macro,
                     asserting.front()->frame.function, asserting.front()->frame.file);
}

std::string NativeReceipts::why_blind(const Evidence& evidence) {
  const Manifest& regression = evidence.regression;
  const Receipt& receipt = regression.receipt;
  if (receipt.detector.empty()) {
    return !regression.adopted() || evidence.run.detector_fired
               ? ""
               : "a failed expectation is not recorded in this program";
  }
  if (!evidence.run.detector_fired) {
    return fmt::format("the {} check that saw this bug is off: it let a planted fault pass", receipt.detector);
  }
  if (receipt.detector == "assertion") return why_assertion_is_off(evidence);
  for (const Place* place : home_of(evidence, regression.signature)) {
    for (const auto& handler : handlers_for(receipt)) {
      if (units_.instruments(place->unit, handler)) continue;
      return fmt::format("{} is compiled without the {} check that saw this bug", place->frame.file, receipt.detector);
    }
  }
  for (const auto& opt_out : opt_outs(evidence, regression.signature, receipt.detector)) {
    if (!is_in(opt_out, receipt.allowed))
      return fmt::format("{} turns off the {} check that saw this bug", opt_out, receipt.detector);
  }
  return "";
}

}  // namespace pawl
