#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/git.hpp"
#include "model/report.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// One regression as the static check found it.
struct Inspected {
  std::string file;                  ///< Of the manifest.
  std::optional<Manifest> manifest;  ///< Nothing if it is unreadable or gone. Without its embedded original.
  Row row;
  std::string blob = {};  ///< The manifest's ID in git.
  std::optional<TestRef> moved_to = {};
  std::string witness_moved_to = {};
  bool is_reformatted = false;  ///< The test's bytes changed, but not its binding.

  std::vector<Manifest> earlier = {};  ///< The versions at the base and at HEAD that guard something else.
  bool is_new = false;                 ///< Since the base.

  [[nodiscard]] bool intact() const { return row.judgement.verdict == Verdict::intact; }
  void judge(Verdict verdict, const std::string& reason);
};

struct CheckOptions {
  std::string base;
  bool strict = false;
};

struct Inspection {
  std::vector<Inspected> entries;
  Report report;             ///< Without rows until `finish`.
  std::unique_ptr<Git> git;  ///< Null outside a repository.
  std::string base;          ///< The base commit, else HEAD, else "".

  /// Every readable manifest, retired ones included.
  [[nodiscard]] std::vector<const Manifest*> manifests() const;
  Inspected& entry(const std::string& id);

  /// The report, with a row for each entry.
  Report finish(const Workspace& workspace, const std::string& command);
};

/// The static check of every manifest against the tree, the base and HEAD. Builds and runs nothing of the project's.
Inspection inspect(const Workspace& workspace, const CheckOptions& options);

/// The line on which the test is defined; 1 if that cannot be found.
int line_of_test(const Workspace& workspace, const TestRef& test);

/// The static check of some manifests against the tree alone.
std::vector<Inspected> inspect_manifests(const Workspace& workspace, const Strings& files);

}  // namespace pawl
