#include "frameworks/native/receipt.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/paths.hpp"
#include "failure/signatures.hpp"
#include "frameworks/failed_checks.hpp"
#include "syntax/cpp_names.hpp"

namespace pawl {

using Place = Symbolizer::Place;

struct NativeReceipts::Trace {
  const TestSpec& regression;
  const ForkedRun& run;
  std::vector<const Place*> executed;  ///< One place in each function, in order, the standard library included.
  std::vector<const Place*> product;   ///< Those in the project, outside its tests.
  std::vector<const Place*> linked;    ///< The project's functions in the program, executed or not.

  [[nodiscard]] bool reached(const Site& site) const {
    return std::ranges::any_of(product, [&](const Place* place) { return place->site() == site; });
  }
};

namespace {

/// The runtime functions that the compiler calls for the check that saw a bug.
Strings handlers_for(const Receipt& receipt) {
  if (receipt.detector == "address") return {"__asan_report_load4", "__asan_report_store4"};
  if (receipt.detector == "thread") return {"__tsan_write4"};
  if (receipt.detector == "memory") return {"__msan_warning"};
  if (receipt.detector != "undefined") return {};
  const std::string& check = receipt.check;
  if (check == "float-cast-overflow") return {"__ubsan_handle_float_cast_overflow"};
  if (check == "invalid-bool-load" || check == "invalid-enum-load") return {"__ubsan_handle_load_invalid_value"};
  if (check == "pointer-overflow" || check.starts_with("nullptr-")) return {"__ubsan_handle_pointer_overflow"};
  if (check == "invalid-null-argument") return {"__ubsan_handle_nonnull_arg"};
  if (check == "invalid-builtin-use") return {"__ubsan_handle_invalid_builtin"};
  if (check.starts_with("implicit-")) return {"__ubsan_handle_implicit_conversion"};
  if (check == "unsigned-integer-overflow") return {"__ubsan_handle_sub_overflow"};
  if (check == "float-divide-by-zero") return {"'float'"};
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

/// Each failed check, and the run's own failure if it is none of them.
std::vector<FailedCase> failed_cases_of(const ForkedRun& run, const Signature& first, Symbolizer& symbols,
                                        const Strings& skip_frames, const fs::path& root) {
  const auto portable = [&](const std::string& text) {
    // What SCOPED_TRACE adds says where the test was, not what it saw.
    return steady_text(text.substr(0, text.find(" Google Test trace: ")), root);
  };
  std::vector<FailedCase> cases;
  const auto add = [&](const std::string& name, const FailureReport& report) {
    cases.push_back({name,
                     failure_signature(
                         report, [&](Frame& frame) { return symbols.resolve(frame); }, skip_frames),
                     portable(report.message)});
  };
  for (const auto& [name, check] : run.failed_checks) add(name, check);
  if (std::ranges::none_of(cases, [&](const FailedCase& one) { return one.failure.key == first.key; }))
    cases.push_back({"", first, portable(first.message)});
  return cases;
}

std::string unqualified(const std::string& function) { return split(function, "::").back(); }

}  // namespace

RunFacts NativeReceipts::read(const TestSpec& regression, const ForkedRun& run, bool observe) {
  const Trace trace = gather(regression, run);
  RunFacts facts{.obstacle = std::nullopt,
                 .failure = sign_run(run, symbols_, target_.skip_frames),
                 .passed = run.passed,
                 .passed_cases = {run.passed_cases.begin(), run.passed_cases.end()},
                 .skipped_cases = {run.skipped_cases.begin(), run.skipped_cases.end()},
                 .seconds = run.process.seconds};
  if (observe) facts.seen = observed(trace, facts.failure);
  if (run.skipped > 0) facts.absence = {"the test skipped itself", "", Cause::switched_off};
  if (run.skipped + run.passed + run.failed == 0 && !facts.failure)
    facts.absence = {"the program did not run the test: it is disabled, filtered out or not compiled" +
                         (regression.framework.empty() ? "" : "\n" + last_lines(run.process.err, 3)),
                     "", Cause::switched_off};
  if (facts.failure) {
    facts.failure->message = replace_all(facts.failure->message, (root_ / "").native(), "");
    facts.failed_cases = failed_cases_of(run, *facts.failure, symbols_, target_.skip_frames, root_);
    facts.left_early =
        facts.failure->kind == FailureKind::exit && (facts.failure->type == "exit" || run.process.end.clean());
  } else if (run.passed > 0) {
    facts.bypass = why_redirected(trace);
    facts.blindness = why_compiled_out(trace);
    if (facts.blindness.empty()) facts.blindness = why_blind(trace);
  }
  return facts;
}

NativeReceipts::Trace NativeReceipts::gather(const TestSpec& regression, const ForkedRun& run) const {
  Trace trace{regression, run, {}, {}, {}};
  std::set<const ElfModule::Function*> seen;
  for (const auto& block : run.blocks) {
    const Place& place = symbols_.caller(block);
    if (place.function == nullptr || !seen.insert(place.function).second) continue;
    trace.executed.push_back(&place);
    const std::string& file = place.frame.file;
    const bool is_test_code =
        file == regression.test.file || is_in(file, target_.harness) || layout_.is_test_side(file);
    if (!place.frame.function.empty() && !is_test_code) trace.product.push_back(&place);
  }
  for (const auto& module : run.modules) append(trace.linked, symbols_.functions_of(module));
  return trace;
}

Receipt NativeReceipts::observed(const Trace& trace, const std::optional<Signature>& failure) {
  Receipt receipt{.cases = std::max(1, trace.run.passed + trace.run.failed),
                  .compiler = trace.regression.receipt.compiler};
  if (!trace.product.empty()) receipt.entries.push_back(trace.product.front()->site());
  receipt.defines = deciding_defines(trace);
  const auto report = read_failure_report(trace.run.process.err);
  if (!failure || !report || report->kind != failure->kind || failure->type == "expectation") return receipt;

  receipt.detector = report->detector;
  std::optional<Site> outermost;
  for (Frame frame : report->stacks.empty() ? Stack() : report->stacks.front()) {
    if (!symbols_.resolve(frame)) continue;
    if (receipt.detector == "assertion" && receipt.check.empty() && frame.function == failure->function) {
      receipt.check = contains(frame.statement, "assert (") ? "assert" : split(frame.statement, " ").front();
    }
    if (trace.reached({frame.file, frame.function}) && !frame.function.empty())
      outermost = {frame.file, frame.function};
  }
  if (outermost && !is_in(*outermost, receipt.entries)) receipt.entries.push_back(*outermost);
  if (receipt.detector == "undefined") {
    receipt.check = failure->type;
    receipt.compiler = compiler_;
  }
  receipt.allowed = opt_outs(trace, *failure, receipt.detector);
  return receipt;
}

std::string NativeReceipts::why_redirected(const Trace& trace) const {
  const TestSpec& regression = trace.regression;
  if (!regression.adopted() && trace.run.target_calls == 0) return "the test passed without calling the harness";
  const auto still_stands = [&](const Site& site) { return symbols_.sources()[site.file].defines(site.function); };

  std::vector<Site> sites = regression.receipt.entries;
  sites.push_back({regression.signature.file, regression.signature.function});
  for (const auto& site : sites) {
    const bool is_linked = std::ranges::any_of(trace.linked, [&](const Place* place) { return place->site() == site; });
    if (site.function.empty() || is_linked || !still_stands(site)) continue;
    for (const Place* place : trace.executed) {
      if (place->frame.function != site.function) continue;
      return fmt::format("{} ran from {}, in place of the one in {}", site.function, place->frame.file, site.file);
    }
  }

  // Code that was renamed or moved is found no more; then any product code will do.
  std::vector<Site> standing = regression.receipt.entries;
  std::erase_if(standing, [&](const Site& site) { return !still_stands(site); });
  const bool reached = standing.empty()
                           ? regression.receipt.entries.empty() || !trace.product.empty()
                           : std::ranges::any_of(standing, [&](const Site& site) { return trace.reached(site); });
  if (reached) return "";
  const Site& entry = regression.receipt.entries.back();
  return fmt::format("the test passed without entering {} in {}", entry.function, entry.file);
}

std::vector<const Place*> NativeReceipts::home_of(const Trace& trace, const Signature& bug) const {
  std::set<std::string> files;
  for (const Place* place : trace.linked) {
    const bool same_function = !bug.function.empty() && place->frame.function == bug.function;
    if (same_function || place->frame.file == bug.file) files.insert(place->frame.file);
  }
  // With the function gone, its code may be anywhere that the test reaches.
  const bool gone =
      std::ranges::none_of(trace.linked, [&](const Place* place) { return place->frame.function == bug.function; });
  for (const Place* place : gone ? trace.product : std::vector<const Place*>()) files.insert(place->frame.file);
  std::vector<const Place*> home = trace.linked;
  std::erase_if(home, [&](const Place* place) { return !files.contains(place->frame.file); });
  return home;
}

Strings NativeReceipts::opt_outs(const Trace& trace, const Signature& bug, const std::string& detector) {
  std::set<std::string> found;
  if (detector == "leak") {
    for (const auto& suppression : used_leak_suppressions(trace.run.process.err)) found.insert(suppression);
    for (const Place* place : trace.executed) {
      for (const auto& call : place->function->detector_calls) {
        if (call != "__assert_fail")
          found.insert(call + (place->frame.function.empty() ? "" : " in " + place->frame.function));
      }
    }
  } else if (!detector.empty() && detector != "assertion") {
    const bool failed = !trace.run.process.end.clean();
    for (const Place* place : home_of(trace, bug)) {
      // A failing run stops early, so it vouches for the opt-outs that it did not reach, too.
      if (!failed && place->frame.function != bug.function && !trace.reached(place->site())) continue;
      const auto& names = units_.opted_out(place->unit, detector);
      if (names.contains("*")) found.insert("a pragma in " + place->frame.file);
      if (names.contains(unqualified(place->frame.function))) found.insert("an attribute of " + place->frame.function);
    }
  }
  return {found.begin(), found.end()};
}

Strings NativeReceipts::deciding_defines(const Trace& trace) {
  // These switch on checks of the standard library.
  const std::set<std::string> always{"_GLIBCXX_DEBUG", "_GLIBCXX_SANITIZE_VECTOR", "_LIBCPP_HARDENING_MODE"};
  std::set<std::string> found;
  for (const Place* place : trace.product) {
    const std::set<std::string> tested = macros_deciding(symbols_.sources()[place->frame.file], place->frame.line);
    for (const auto& define : units_.defines(place->unit)) {
      const std::string name = split(define, "=").front();
      if (tested.contains(name) || always.contains(name)) found.insert(define);
    }
  }
  return {found.begin(), found.end()};
}

std::string NativeReceipts::why_compiled_out(const Trace& trace) {
  for (const auto& define : trace.regression.receipt.defines) {
    const std::string name = split(define, "=").front();
    std::string tester;
    bool is_given = false;
    for (const Place* place : trace.product) {
      is_given = is_given || is_in(define, units_.defines(place->unit));
      // Once no condition tests a macro, the code that it chose is compiled always or is gone.
      const Tokens& tokens = symbols_.sources()[place->frame.file].tokens();
      if (name.starts_with("_GLIBCXX") || name.starts_with("_LIBCPP") || tests_macro(tokens, name))
        tester = place->frame.file;
    }
    if (!is_given && !tester.empty())
      return fmt::format("{} is compiled without -D{}, with which this bug was seen", tester, define);
  }
  return "";
}

std::string NativeReceipts::why_assertion_is_off(const Trace& trace) const {
  const Signature& bug = trace.regression.signature;
  const std::string& macro = trace.regression.receipt.check;
  std::vector<const Place*> asserting = home_of(trace, bug);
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

std::string NativeReceipts::why_blind(const Trace& trace) {
  const TestSpec& regression = trace.regression;
  const Receipt& receipt = regression.receipt;
  if (receipt.detector != "undefined" && !receipt.compiler.empty() && receipt.compiler != compiler_)
    return fmt::format("this bug was seen only in a build with {}, which is not installed", receipt.compiler);
  if (receipt.detector.empty()) {
    return !regression.adopted() || trace.run.detector_fired ? ""
                                                             : "a failed expectation is not recorded in this program";
  }
  if (!trace.run.detector_fired) {
    return fmt::format("the {} check that saw this bug is off: it let a planted fault pass", receipt.detector);
  }
  if (receipt.detector == "undefined" && is_clang_only(receipt.check) && compiler_ != "clang")
    return fmt::format("only clang has the {} check that saw this bug, and it is not installed", receipt.check);
  if (receipt.detector == "assertion") return why_assertion_is_off(trace);
  for (const Place* place : home_of(trace, regression.signature)) {
    for (const auto& handler : handlers_for(receipt)) {
      if (units_.instruments(place->unit, handler)) continue;
      return fmt::format("{} is compiled without the {} check that saw this bug", place->frame.file, receipt.detector);
    }
  }
  for (const auto& opt_out : opt_outs(trace, regression.signature, receipt.detector)) {
    if (!is_in(opt_out, receipt.allowed))
      return fmt::format("{} turns off the {} check that saw this bug", opt_out, receipt.detector);
  }
  return "";
}

}  // namespace pawl
