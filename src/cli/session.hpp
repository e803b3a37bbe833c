#pragma once

#include <functional>
#include <string>

#include "base/json.hpp"
#include "check/services.hpp"
#include "model/finding.hpp"
#include "model/report.hpp"
#include "report/terminal.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// The options that all commands share, and the one place where results are printed.
class Session {
 public:
  std::string directory;
  int threads = 1;
  std::string json_path;
  std::string junit_path;
  std::string sarif_path;

  bool verbose = false;

  const Workspace& workspace();
  const Services& services();
  /// The same, for a command that may save the first regression of a project.
  const Services& services_for_saving();

  /// Prints a result for people, and as JSON if that was asked for. Neither is built unless it is needed.
  void show(const std::function<void(Page&)>& write, const std::function<Json()>& json) const;

  /// These return the exit code. `found` says whether the findings themselves call for 1.
  [[nodiscard]] int show(const Findings& findings, bool found) const;
  [[nodiscard]] int show(const Report& report) const;

  /// Prints an error that ended a command, with JSON in the shape of that command's results.
  [[nodiscard]] int fail(const std::string& command, const std::string& message) const;
  /// Writes an HTML page, and says where.
  void write_page(const std::string& path, std::string_view html) const;

 private:
  void print(const std::function<void(Page&)>& write, bool is_error) const;
  void write_json(const Json& json) const;
  void write_ci_files(const Report& plain) const;

  std::optional<Workspace> workspace_;
  std::optional<Toolbox> tools_;
  std::optional<History> history_;
  std::optional<Prover> prover_;
  std::optional<Services> services_;
};

/// Writes a file that the user named. It may be a device or a pipe, such as /dev/stdout.
void write_output(const std::string& path, std::string_view text);

}  // namespace pawl
