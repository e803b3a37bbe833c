#include "cli/session.hpp"

#include <unistd.h>

#include <fstream>
#include <iostream>

#include "base/process.hpp"
#include "base/progress.hpp"
#include "report/ci_formats.hpp"
#include "report/json_output.hpp"
#include "report/masking.hpp"
#include "store/first_config.hpp"
#include "tree/limits.hpp"

namespace pawl {
namespace {

bool is_on_github() { return env_value("GITHUB_ACTIONS") == "true"; }

void stream_to(const std::string& path, std::string_view text, std::ios::openmode mode) {
  if (!(std::ofstream(path, mode) << text << std::flush)) throw system_error("write", path);
}

void add_to_step_summary(const std::string& markdown) {
  if (const std::string file = env_value("GITHUB_STEP_SUMMARY"); is_on_github() && !file.empty())
    stream_to(file, markdown, std::ios::app);
}

}  // namespace

const Workspace& Session::workspace() {
  if (!workspace_) confine_to(workspace_.emplace(Workspace::open(".", threads)));
  return *workspace_;
}

const Services& Session::services() {
  if (services_) return *services_;
  Toolbox& tools = tools_.emplace(workspace());
  History& history = history_.emplace(workspace());
  prover_.emplace(tools, tools, history);
  return services_.emplace(Services{workspace(), tools, history, *prover_});
}

const Services& Session::services_for_saving() {
  workspace();
  if (!services_) place_regressions_beside_tests(workspace_.value().root, workspace_.value().config);
  return services();
}

void Session::print(const std::function<void(Page&)>& write, bool is_error) const {
  const bool to_stderr = is_error || json_path == "-";
  Page page(::isatty(to_stderr ? STDERR_FILENO : STDOUT_FILENO) != 0 && env_value("NO_COLOR").empty() &&
            env_value("TERM") != "dumb");
  write(page);
  show_progress("");
  std::ostream& stream = to_stderr ? std::cerr : std::cout;
  if (!is_on_github()) {
    stream << page.text() << std::flush;
    return;
  }
  // A test's own output is quoted in the text, and must not be able to give the runner commands.
  const std::string token = "pawl-" + short_hash(page.text());
  stream << "::stop-commands::" << token << "\n" << page.text() << "::" << token << "::" << std::endl;
}

void Session::write_json(const Json& json) const {
  write_output(json_path, pretty_json(workspace_ ? masked(Secrets::of(*workspace_), json) : json));
}

void Session::show(const std::function<void(Page&)>& write, const std::function<Json()>& json) const {
  print(write, false);
  if (!json_path.empty()) write_json(json());
}

int Session::show(const Findings& findings, bool found) const {
  show([&](Page& page) { write_findings(page, findings, verbose); },
       [&] { return findings_json(findings, workspace_.value().config); });
  if (findings.ledger) add_to_step_summary(github_summary(masked(Secrets::of(workspace_.value()), findings)));
  return findings.errors.empty() ? static_cast<int>(found) : 2;
}

int Session::show(const Report& report) const {
  show([&](Page& page) { write_report(page, report, verbose); }, [&] { return report_json(report); });
  write_ci_files(report);
  return report.exit_code();
}

void Session::write_ci_files(const Report& plain) const {
  if (junit_path.empty() && sarif_path.empty() && !is_on_github()) return;
  const Report report = workspace_ ? masked(Secrets::of(*workspace_), plain) : plain;
  const bool is_nested = workspace_ && workspace_->root != workspace_->top;
  const std::string prefix = is_nested ? workspace_->root.lexically_relative(workspace_->top).string() + "/" : "";
  if (!junit_path.empty()) write_output(junit_path, junit_xml(report, prefix));
  if (!sarif_path.empty()) write_output(sarif_path, sarif_json(report, prefix));
  if (!is_on_github() || report.command == "plan") return;
  (json_path == "-" ? std::cerr : std::cout) << github_annotations(report, prefix) << std::flush;
  add_to_step_summary(github_summary(report));
}

void Session::write_page(const std::string& path, std::string_view html) const {
  write_output(path, html);
  if (path != "-")
    print([&](Page& page) { page.line("wrote", Page::Tone::good, 7, fs::absolute(path).lexically_normal().string()); },
          false);
}

int Session::fail(const std::string& command, const std::string& message) const {
  print([&](Page& page) { page.messages({}, {}, {message}); }, true);
  const Report report{.command = command, .errors = {message}};
  Json json = is_one_of(command, {"scan", "save", "adopt", "list", "show"}) ? findings_json({.errors = {message}}, {})
                                                                            : report_json(report);
  if (command == "bisect") (json = bisection_json({}))["errors"] = {message};
  if (command == "audit") json = {{"schema", "pawl.audit/v1"}, {"overlaps", Json::array()}, {"errors", {message}}};
  try {
    if (!json_path.empty()) write_json(json);
    write_ci_files(report);
  } catch (const std::exception& error) {
    if (!contains(message, error.what())) print([&](Page& page) { page.messages({}, {}, {error.what()}); }, true);
  }
  return 2;
}

void write_output(const std::string& path, std::string_view text) {
  if (path == "-") {
    if (!(std::cout << text << std::flush)) throw system_error("write", "standard output");
  } else if (fs::is_symlink(path) || (fs::exists(path) && !fs::is_regular_file(path))) {
    stream_to(path, text, std::ios::out);
  } else {
    write_atomically(path, text);
  }
}

}  // namespace pawl
