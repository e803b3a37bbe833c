#include "frameworks/native/served_tests.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <pugixml.hpp>

#include "build/support.hpp"
#include "failure/failure_report.hpp"
#include "trace/unit_checks.hpp"

namespace pawl {

namespace {

constexpr const char* no_catching = "--gtest_catch_exceptions=0";  // So that an exception has the stack of its throw.

std::string gtest_filter(const TestRef& test) {
  const Strings name = split(test.name, ".");
  return fmt::format("--gtest_filter={0}.{1}:{0}.{1}/*:*/{0}.{1}/*:{0}/*.{1}:*/{0}/*.{1}", name.front(), name.back());
}

void read_gtest_report(const std::string& xml, ForkedRun& run) {
  static const RE2 place(R"((?s)([^\n]+):(\d{1,9})\n(.*))", RE2::Latin1);
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  for (const auto& found : document.select_nodes("//testcase")) {
    const pugi::xml_node one = found.node();
    const std::string name = fmt::format("{}.{}", one.attribute("classname").value(), one.attribute("name").value());
    for (const auto& failure : one.children("failure")) {
      std::string file;
      std::string message;
      if (int line = 0; RE2::FullMatch(failure.attribute("message").value(), place, &file, &line, &message))
        run.failed_checks.emplace_back(name, failed_expectation(file, line, replace_all(message, "\n", " ")));
    }
    const bool is_skipped = is_one_of(one.attribute("result").value(), {"skipped", "suppressed"}) ||
                            is_one_of(one.attribute("status").value(), {"notrun"});
    if (one.child("failure").empty()) (is_skipped ? run.skipped_cases : run.passed_cases).push_back(name);
    ++(!one.child("failure").empty() ? run.failed : is_skipped ? run.skipped : run.passed);
  }
}

void read_titled_failures(const pugi::xml_node& test, ForkedRun& run) {
  const auto causes = test.select_nodes(
      ".//Expression[@success = 'false' and not(contains(@type, 'WARN') or contains(@type, 'NOFAIL') or "
      "contains(@type, 'CHECKED'))] | .//Exception | .//Failure | .//Message[@type != 'WARNING']");
  std::vector<pugi::xml_node> nodes;
  for (const auto& found : causes) nodes.push_back(found.node());
  if (nodes.empty()) nodes.emplace_back();
  for (const pugi::xml_node& cause : nodes) {
    const pugi::xml_node place = cause.attribute("line").empty() ? test : cause;
    const std::string text =
        cause.child("Original").empty()
            ? cause.text().get()
            : fmt::format("{}, which is {}", trim(cause.child_value("Original")), trim(cause.child_value("Expanded")));
    run.failed_checks.emplace_back(test.attribute("name").value(),
                                   failed_expectation(place.attribute("filename").value(),
                                                      place.attribute("line").as_int(), std::string(trim(text))));
  }
}

/// Catch2 and doctest write nearly the same XML.
void read_titled_report(const std::string& xml, const TestRef& test, ForkedRun& run) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  for (const auto& found : document.select_nodes("//TestCase[not(@skipped)]")) {
    const pugi::xml_node one = found.node();
    if (!contains(one.attribute("name").value(), trim(test.name)) ||
        fs::path(one.attribute("filename").value()).filename() != fs::path(test.file).filename())
      continue;
    const auto holds = [&](const char* query) { return !one.select_node(query).node().empty(); };
    // A test that may fail cannot guard anything.
    if (holds("self::*[@may_fail or @should_fail or contains(@tags, '!mayfail') or contains(@tags, '!shouldfail')] | "
              "OverallResult[@skips > 0]")) {
      ++run.skipped;
      run.skipped_cases.emplace_back(one.attribute("name").value());
    } else if (holds("OverallResult[@success = 'true'] | OverallResultsAsserts[@test_case_success = 'true' or "
                     "(not(@test_case_success) and @failures = 0)]")) {
      ++run.passed;
      run.passed_cases.emplace_back(one.attribute("name").value());
    } else {
      ++run.failed;
      read_titled_failures(one, run);
    }
  }
}

}  // namespace

ServedTests::ServedTests(const Program& program, const TargetConfig& target, CppSources& sources)
    : program_(program),
      target_(target),
      sources_(sources),
      server_(program, target.memory_mb),
      is_doctest_(program.role == ProgramSpec::Role::served && contains(read_file(program.file), "_ZN7doctest")) {}

ForkedRun ServedTests::run(const TestJob& job, bool together) {
  const TestSpec& regression = *job.regression;
  ForkRequest request{.record_blocks = true, .seed = job.seed, .detector = regression.receipt.detector};
  // No setting may blind the regression of a leak.
  request.check_leaks = target_.checks_leaks() || regression.signature.type == "memory-leak";
  if (regression.framework == "input") {
    request.arguments = {program_.root / regression.test.file};
    return server_.run(request, job.limit);
  }
  if (program_.role == ProgramSpec::Role::probe) return run_plain(job, request);
  if (!program_.has_listener()) return run_reporting(job, request);
  request.arguments = {gtest_filter(regression.test), no_catching};
  request.test = regression.test.name;
  request.in_process = together;
  if (request.detector.empty() && regression.adopted()) request.detector = "expectation";
  return server_.run(request, job.limit);
}

/// The test becomes a library, which the target's probe loads. So no build has to know of it.
ForkedRun ServedTests::run_plain(const TestJob& job, ForkRequest request) {
  const std::string& file = job.regression->test.file;
  const fs::path library = program_.folder / "plain" / fmt::format("{}-{}.so", job.regression->id, job.seed);
  fs::create_directories(library.parent_path());
  const bool is_c = file.ends_with(".c");
  const fs::path harness = program_.root / (target_.harness.empty() ? file : target_.harness.front());
  const std::string line = fmt::format(
      "{} {} -iquote {} {} -shared -fPIC -DLLVMFuzzerTestOneInput=pawl_call_harness "
      "-DLLVMFuzzerInitialize=pawl_initialize_harness {} -o {}",
      is_c ? program_.tools.cc : program_.tools.cxx, UnitChecks(program_).preprocessor_options(harness),
      shell_quote(harness.parent_path().native()), program_.tools.compile_flags,
      shell_quote((program_.root / file).native()), shell_quote(library.native()));
  if (const Completed done = pawl::run({{"/bin/sh", "-c", line}, program_.root, build_environment()});
      !done.end.clean())
    throw Error("the test does not compile:\n" + first_error(done, program_.root), "mend " + file);
  request.arguments = {"--test", library};
  return server_.run(request, job.limit);
}

ForkedRun ServedTests::run_reporting(const TestJob& job, ForkRequest request) {
  const TestRef& test = job.regression->test;
  const bool is_gtest = job.regression->framework.empty();
  const TempDir scratch;
  const fs::path report = scratch.path() / "report.xml";
  request.arguments = is_gtest ? Strings{gtest_filter(test), no_catching, "--gtest_output=xml:" + report.native()}
                               : select_title(test, report);
  ForkedRun run = server_.run(request, job.limit);
  const std::string xml = try_read_file(report).value_or("");
  is_gtest ? read_gtest_report(xml, run) : read_titled_report(xml, test, run);
  // Catch2 exits with an error when it has nothing to run.
  if (run.returned && run.failed + run.passed == 0) run.process.end = {};
  if (request.detector.empty()) run.detector_fired = true;
  return run;
}

Strings ServedTests::select_title(const TestRef& test, const fs::path& report) const {
  const CppSource& source = sources_[test.file];
  const auto found = std::ranges::find_if(
      source.declarations(), [&](const Declaration& one) { return test_name_of(source, one) == test.name; });
  const std::string macro = found == source.declarations().end() ? "" : found->name;
  std::string title = is_doctest_ ? test.name : std::string(trim(test.name));
  const auto cut = title.find_first_of("\t\n");  // The server's requests cannot hold these.
  title = title.substr(0, cut);
  RE2::GlobalReplace(&title, RE2(is_doctest_ ? R"(([\\,]))" : R"(([\\,\[\]"~]))", RE2::Latin1), R"(\\\1)");
  if (contains(macro, "SCENARIO")) title.insert(0, "*Scenario: ");
  if (title.starts_with('-')) title.insert(0, "*");
  if (cut != std::string::npos || contains(macro, "TEMPLATE"))
    title += cut != std::string::npos ? "*" : is_doctest_ ? "<*" : " - *";
  if (is_doctest_)
    return {"--dt-test-case=" + title, "--dt-case-sensitive=true", "--dt-reporters=xml", "--dt-out=" + report.native()};
  return {title, "--reporter", "xml", "--out", report};
}

}  // namespace pawl
