#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/services.hpp"
#include "model/report.hpp"

namespace pawl {

/// One regression as the static check found it.
struct Inspected {
  std::string file;                  ///< Of the manifest.
  std::optional<Manifest> manifest;  ///< Nothing if it is unreadable or gone. Without its embedded original.
  Row row;
  std::string blob = {};  ///< The manifest's ID in git.

  /// The manifest with the test's present place, witness and binding, if any of them differs.
  std::optional<Manifest> today = {};
  bool is_reformatted = false;  ///< The test's bytes changed, but not its binding.

  std::vector<Claim::Earlier> earlier = {};  ///< The versions at the base and at HEAD that guard something else.
  bool is_new = false;                       ///< Since the base.

  std::string since = {};             ///< The base, or an older commit on which this manifest was the same.
  std::optional<TestRun> green = {};  ///< Its test's run on today's code, if that did not fail.

  [[nodiscard]] Verdict verdict() const { return row.judgement.verdict; }
  [[nodiscard]] bool intact() const { return verdict() == Verdict::intact; }
  [[nodiscard]] bool can_run() const { return intact() || verdict() == Verdict::edited; }
  [[nodiscard]] const Manifest& current() const { return today ? *today : manifest.value(); }
  void judge(Verdict verdict, const Reason& reason);
};

struct CheckOptions {
  std::string base;
  bool strict = false;
};

struct Inspection {
  std::vector<Inspected> entries;
  Report report;  ///< Without rows until `finish`.
  bool strict = false;
  const Git* git = nullptr;  ///< Null outside a repository that can be read.
  std::string base;          ///< The base commit, else HEAD, else "".

  /// Every readable manifest, retired ones included.
  [[nodiscard]] std::vector<const Manifest*> manifests() const;
  Inspected& entry(const std::string& id);

  /// A warning, which --strict makes an error.
  void complain(const Reason& reason) { (strict ? report.errors : report.warnings).push_back(reason.describe()); }

  /// The report, with a row for each entry.
  Report finish(const Services& services, const std::string& command);
};

/// The static check of every manifest against the tree, the base and HEAD. Builds and runs nothing of the project's.
Inspection inspect(const Services& services, const CheckOptions& options, bool will_run = false);

/// The static check of some manifests against the tree alone. `base` helps to tell a moved test from a namesake.
std::vector<Inspected> inspect_manifests(const Services& services, const Strings& files, const std::string& base = "");

/// The manifest files that the ID prefixes name, each once.
Strings manifests_named(const Workspace& workspace, const Strings& prefixes);

}  // namespace pawl
