#include "report/json_output.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/hash.hpp"
#include "report/ledger_output.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

double to_milliseconds(double seconds) { return std::round(seconds * 1000) / 1000; }

Json test_json(const TestRef& test) {
  return test.file.empty() ? Json() : Json{{"file", test.file}, {"name", test.name}};
}

TestRef read_test(const Json& test) { return test.is_null() ? TestRef() : TestRef{test.at("file"), test.at("name")}; }

Json finding_json(const Finding& finding, const Config& config) {
  const auto& manifest = finding.manifest;
  Json witness;
  if (!manifest) witness = {{"file", nullptr}, {"sha256", sha256(finding.witness)}};
  if (manifest && manifest->witness)
    witness = {{"file", manifest->witness->file}, {"sha256", manifest->witness->sha256}};
  return {{"id", finding.id},
          {"target", text_or_null(finding.target)},
          {"status", to_string(finding.status)},
          {"regression", to_string(finding.regression)},
          {"reason", text_or_null(finding.reason)},
          {"inputs", finding.inputs},
          {"signature", signature_json(finding.signature)},
          {"manifest",
           manifest && finding.regression != Regression::none ? Json(manifest_path(config, finding.id)) : Json()},
          {"witness", witness},
          {"test", manifest ? test_json(manifest->test) : Json()},
          {"subject", text_or_null(manifest ? manifest->subject : "")},
          {"refs", manifest ? manifest->refs : Strings()}};
}

Verdict read_verdict(const Json& name) {
  const auto verdict = parse_verdict(name.get<std::string>());
  if (!verdict) throw std::invalid_argument("it has an unknown verdict");
  return *verdict;
}

Cause read_cause(const Json& row) {
  const auto* name =
      std::ranges::find(cause_names, row.value("skipped", false) ? "fail_fast" : optional_text(row, "cause"));
  return name == cause_names.end() ? Cause::other : static_cast<Cause>(name - cause_names.begin());
}

Report read_report_json(const Json& json) {
  if (json.at("schema") != report_schema)
    throw std::invalid_argument(fmt::format("its schema is not {}", report_schema));
  Report report{.command = json.at("command"),
                .stats = json.at("stats"),
                .base = optional_text(json, "base"),
                .notes = json.at("notes"),
                .warnings = json.at("warnings"),
                .errors = json.at("errors")};
  for (const Json& row : json.at("regressions")) {
    report.rows.push_back({row.at("id"),
                           {read_verdict(row.at("verdict")), {optional_text(row, "reason"), "", read_cause(row)}},
                           optional_text(row, "target"),
                           row.at("title"),
                           read_test(row.at("test")),
                           row.at("file"),
                           row.at("line"),
                           optional_text(row, "unproven"),
                           row.at("seconds"),
                           optional_text(row, "subject"),
                           row.value("refs", Strings()),
                           row.value("reproved", false),
                           row.contains("successor") ? std::optional(read_test(row["successor"])) : std::nullopt,
                           optional_text(row, "evidence"),
                           optional_text(row, "proof")});
  }
  for (const Json& job : json.at("jobs")) {
    report.jobs.push_back({job.at("id"), job.at("seed"),
                           job.contains("verdict") ? std::optional(read_verdict(job["verdict"])) : std::nullopt,
                           job.value("seconds", 0.0)});
  }
  for (const Json& fix : json.value("reverted_fixes", Json::array()))
    report.reverted_fixes.push_back(
        {fix.at("commit"), fix.at("subject"), fix.at("file"), fix.at("line"), fix.at("message")});
  if (json.contains("shard")) {
    const Json& shard = json["shard"];
    report.shard = {shard.at("index"), shard.at("count"), shard.at("plan"), shard.at("total_jobs")};
  }
  return report;
}

}  // namespace

Json findings_json(const Findings& findings, const Config& config) {
  Json list = Json::array();
  for (const auto& finding : findings.findings) list.push_back(finding_json(finding, config));
  Json json{{"schema", findings_schema},
            {"findings", list},
            {"notes", findings.notes},
            {"warnings", findings.warnings},
            {"errors", findings.errors}};
  if (findings.ledger) json["changes"] = ledger_json(*findings.ledger);
  if (!findings.survey) return json;
  json["passed_over"] = json["unguarded"] = Json::array();
  for (const auto& one : findings.survey->passed_over) {
    json["passed_over"].push_back({{"test", test_json(one.test)},
                                   {"commit", text_or_null(one.commit)},
                                   {"why", to_string(one.why)},
                                   {"reason", one.reason}});
  }
  for (const Account& change : findings.ledger.value_or(Ledger()).accounts) {
    if (change.state == Account::State::unguarded)
      json["unguarded"].push_back({{"commit", text_or_null(change.commit)}, {"subject", change.subject}});
  }
  return json;
}

Json card_json(const Card& card, const Strings& warnings, const Config& config) {
  const Finding& finding = card.finding;

  Json json = findings_json({.findings = {finding}, .warnings = warnings}, config);
  json["findings"][0].update({{"basis", finding.basis},
                              {"messages", finding.messages},
                              {"replays", {{"runs", finding.replays}, {"matching", finding.matching_replays}}},
                              {"minimized", minimization_json(finding.minimization)},
                              {"claims", claims_of(finding)},
                              {"events", card.events}});
  return json;
}

Json report_json(const Report& report) {
  Json rows = Json::array();
  for (const auto& row : report.rows) {
    // Filled by key, since an initializer list copies each value twice.
    Json& json = rows.emplace_back(Json::object());
    json.get_ref<Json::object_t&>().reserve(12);
    json["id"] = row.id;
    json["verdict"] = to_string(row.judgement.verdict);
    json["reason"] = text_or_null(row.judgement.reason.describe());
    json["target"] = text_or_null(row.target);
    json["title"] = row.title;
    json["test"] = test_json(row.test);
    json["file"] = row.file;
    json["line"] = row.line;
    json["unproven"] = text_or_null(row.unproven);
    json["seconds"] = to_milliseconds(row.seconds);
    if (!row.subject.empty()) json["subject"] = row.subject;
    if (!row.refs.empty()) json["refs"] = row.refs;
    if (row.reproved) json["reproved"] = true;
    if (!row.evidence.empty()) json["evidence"] = row.evidence;
    if (!row.proof.empty()) json["proof"] = row.proof;
    if (exit_code(row.judgement.verdict) != 0) {
      const Cause cause = row.judgement.reason.cause;
      json["cause"] =
          cause == Cause::other ? to_string(row.judgement.verdict) : cause_names.at(static_cast<std::size_t>(cause));
    }
    if (row.successor) json["successor"] = test_json(*row.successor);
    if (row.judgement.reason.cause == Cause::fail_fast) json["skipped"] = true;
  }
  Json jobs = Json::array();
  for (const auto& job : report.jobs) {
    jobs.push_back({{"id", job.id}, {"seed", job.seed}});
    if (job.verdict)
      jobs.back().update({{"verdict", to_string(*job.verdict)}, {"seconds", to_milliseconds(job.seconds)}});
  }
  Json json{{"schema", report_schema},
            {"command", report.command},
            {"base", text_or_null(report.base)},
            {"regressions", nullptr},
            {"jobs", nullptr},
            {"stats", report.stats},
            {"notes", report.notes},
            {"warnings", report.warnings},
            {"errors", report.errors}};
  if (const auto& shard = report.shard)
    json["shard"] = {
        {"index", shard->index}, {"count", shard->count}, {"plan", shard->plan}, {"total_jobs", shard->total_jobs}};
  for (const auto& fix : report.reverted_fixes) {
    json["reverted_fixes"].push_back({{"commit", fix.commit},
                                      {"subject", fix.subject},
                                      {"file", fix.file},
                                      {"line", fix.line},
                                      {"message", fix.message}});
  }
  json["regressions"] = std::move(rows);
  json["jobs"] = std::move(jobs);
  return json;
}

Report read_report(std::string_view text, const std::string& file) {
  const Json json = parse_json(text, file);
  try {
    return read_report_json(json);
  } catch (const std::exception& error) {
    throw Error(fmt::format("{} is not a report of pawl's: {}", file, json_problem(error)),
                "name a file that `pawl verify --ci --json` wrote");
  }
}

Json bisection_json(const Bisection& bisection) {
  Strings skipped;
  for (const auto& commit : bisection.skipped) skipped.push_back(commit.id);
  return {{"schema", bisect_schema},
          {"id", text_or_null(bisection.id)},
          {"introduced", text_or_null(bisection.introduced.id)},
          {"fixed", bisection.fixed ? Json(bisection.fixed->id) : Json()},
          {"affected_tags", bisection.affected_tags},
          {"fixed_in", text_or_null(bisection.fixed_in)},
          {"affected_branches", bisection.affected_branches},
          {"skipped", skipped},
          {"warnings", bisection.warnings},
          {"errors", Json::array()}};
}

}  // namespace pawl
