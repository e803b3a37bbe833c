#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/json.hpp"
#include "build/program.hpp"

namespace pawl {

/// Asks the compiler what became of the sanitizers in a translation unit, using the unit's own compile command.
/// Safe to share between threads.
class UnitChecks {
 public:
  explicit UnitChecks(Program program) : program_(std::move(program)) {}

  /// Whether the unit's flags leave in the checks that call `handler`.
  bool instruments(const std::string& unit, const std::string& handler);

  /// The names in declarations that opt out of `detector` after preprocessing; "*" if a pragma opts the unit out.
  const std::set<std::string>& opted_out(const std::string& unit, const std::string& detector);

  /// The unit's -D options, as NAME or NAME=VALUE.
  const Strings& defines(const std::string& unit);
  /// The unit's -I and -D options for the shell.
  std::string preprocessor_options(const std::string& unit);

 private:
  /// Null if the unit has no compile command.
  const Json* entry_of(const std::string& unit);

  /// Runs the unit's command on `source` (the unit itself if empty) with `mode`, and returns the output file's bytes.
  std::string compile(const std::string& unit, const std::string& source, const std::string& mode);

  Program program_;
  std::mutex mutex_;
  Json commands_;
  std::map<std::string, Strings> defines_;
  std::map<std::string, std::string> canaries_;
  std::map<std::pair<std::string, std::string>, std::set<std::string>> opt_outs_;
};

}  // namespace pawl
