#include "audit/import.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "check/inspection.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

class Importer {
 public:
  Importer(const Services& services, std::string file)
      : services_(services),
        workspace_(services.workspace),
        file_(std::move(file)),
        evidence_(parse_json(read_file(file_), file_)) {}

  void run(Audit& audit) {
    if (evidence_.at("schema") != "pawl.evidence/v1") refuse("of an unknown schema");
    const fs::path data_file = fs::absolute(file_).parent_path() / evidence_.at("data_file").get<std::string>();
    if (sha256(read_file(data_file)) != evidence_.at("data_sha256").get<std::string>())
      refuse("mismatched: " + data_file.string() + " is not the data of that run");
    for (const Json& source : evidence_.at("sources")) {
      const auto text = workspace_.read(source.at("file"));
      if (!text || sha256(*text) != source.at("sha256").get<std::string>())
        refuse("stale: " + source["file"].get<std::string>() + " has changed since the run began");
    }
    const Json data = services_.tools.read_coverage_data(data_file);
    if (data.at("branch") != true) refuse("line-only: the run had no --cov-branch");
    read_cases();
    read_contexts(data.at("contexts"));
    add_tests(audit);
  }

 private:
  struct Case {
    std::map<std::string, std::string> outcomes;
    Seconds seconds = 0;
    Coverage coverage;
  };

  [[noreturn]] void refuse(const std::string& why) const {
    throw Error(
        fmt::format("{} is {}", file_, why),
        "run pytest once more: pytest -p pawl_evidence --cov --cov-branch --cov-context=test --pawl-evidence=FILE");
  }

  void read_cases() {
    for (const Json& id : evidence_.at("inventory")) cases_[id];
    for (const Json& report : evidence_.at("reports")) {
      const std::string id = report.at("test");
      if (!cases_.contains(id)) refuse("mismatched: " + id + " is not in its inventory");
      const bool is_first = cases_[id].outcomes.emplace(report.at("phase"), report.at("outcome")).second;
      if (!is_first || report.at("outcome") == "rerun")
        refuse("retried: " + id + " ran more than once, and its coverage mixes the attempts");
      cases_[id].seconds += report.at("seconds").get<double>();
    }
  }

  void read_contexts(const Json& contexts) {
    const fs::path recorded_root = evidence_.at("root").get<std::string>();
    bool any = false;
    for (const Json& entry : contexts) {
      const std::string context = entry.at(0);
      if (context.empty()) continue;
      const auto bar = context.rfind('|');
      const auto found = cases_.find(context.substr(0, bar));
      if (bar == std::string::npos || found == cases_.end())
        refuse("mismatched: its data has the context '" + context + "', which is no test of that run");
      Json files = Json::array();
      for (const auto& file : entry.at(1).items()) {
        if (const auto path = relative_to(recorded_root, recorded_root / file.key()))
          files.push_back(Json::array({*path, file.value()}));
      }
      found->second.coverage.add_line_arcs(files, context.ends_with("|run") ? "call" : context.substr(bar + 1));
      any = true;
    }
    if (!any) refuse("without test contexts: the run had no --cov-context=test");
  }

  static Judgement judge_case(const Case& one) {
    const auto count = [&](const char* outcome) {
      return std::ranges::count(one.outcomes, outcome, [](const auto& phase) { return phase.second; });
    };
    if (count("failed") > 0) return {Verdict::failed_differently, "it failed in the imported run"};
    return count("passed") == 3 ? Judgement{Verdict::passed}
                                : Judgement{Verdict::not_run, "it was skipped or cut short in the imported run"};
  }

  /// The cases of a parametrised test count as one test. A phase that any of them lacks is unknown for all.
  void add_tests(Audit& audit) {
    Inspection inspection;
    inspection.entries = inspect_manifests(services_, manifest_paths(workspace_.root, workspace_.config));
    std::map<TestRef, const Manifest*> regressions;
    for (const Manifest* manifest : inspection.manifests()) {
      if (!manifest->retired) regressions[manifest->test] = manifest;
    }
    std::map<TestRef, std::size_t> positions;
    for (auto& [id, one] : cases_) {
      const auto separator = id.find("::");
      const TestRef test{id.substr(0, separator),
                         separator == std::string::npos ? "" : split(id.substr(separator + 2), "[").front()};
      const Judgement judgement = judge_case(one);
      if (const auto [entry, is_new] = positions.try_emplace(test, audit.tests.size()); is_new) {
        const Manifest* regression = regressions.contains(test) ? regressions[test] : nullptr;
        TestSpec plain = services_.tools.is_test_file(workspace_, test.file)
                             ? services_.tools.hand_written(workspace_, test)
                             : TestSpec{.test = test};
        plain.binding.parts["test"] = sha256(workspace_.read(test.file).value_or(""));
        audit.tests.push_back({regression == nullptr ? test.label() : regression->id,
                               regression == nullptr ? plain : TestSpec(*regression), regression != nullptr, judgement,
                               services_.tools.line_of(workspace_, test), one.seconds, std::move(one.coverage)});
        continue;
      }
      AuditedTest& whole = audit.tests[positions[test]];
      if (whole.first_run.verdict == Verdict::passed || exit_code(judgement.verdict) == 1) whole.first_run = judgement;
      whole.seconds += one.seconds;
      std::erase_if(whole.coverage.arcs,
                    [&arcs = one.coverage.arcs](const auto& phase) { return !arcs.contains(phase.first); });
      for (auto& [phase, arcs] : whole.coverage.arcs) arcs.merge(one.coverage.arcs[phase]);
    }
    audit.report = inspection.finish(services_, "audit");
  }

  const Services& services_;
  const Workspace& workspace_;
  std::string file_;
  Json evidence_;
  std::map<std::string, Case> cases_;
};

}  // namespace

void import_coverage(const Services& services, const std::string& evidence_file, Audit& audit) {
  try {
    Importer(services, evidence_file).run(audit);
  } catch (const Json::exception& error) {
    throw Error(fmt::format("{} is not an evidence file: {}", evidence_file, json_problem(error)),
                "name the file given to --pawl-evidence");
  }
}

}  // namespace pawl
