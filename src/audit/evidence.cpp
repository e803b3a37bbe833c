#include "audit/evidence.hpp"

#include <fnmatch.h>

#include "base/paths.hpp"

namespace pawl {

bool Scope::includes(const std::string& file) const {
  const auto matches = [&](const std::string& pattern) {
    const std::string folder = (fs::path(pattern) / "").lexically_normal().parent_path();
    return folder.empty() || folder == "." || is_below(file, folder) ||
           ::fnmatch(pattern.c_str(), file.c_str(), 0) == 0;
  };
  const bool chosen = source.empty() ? !layout.is_test_side(file) && !file.starts_with("site-packages/")
                                     : std::ranges::any_of(source, matches);
  return chosen && std::ranges::none_of(omit, matches);
}

std::vector<std::size_t> Overlap::tests() const {
  std::vector<std::size_t> all = relation.subjects;
  append(all, relation.others);
  return all;
}

Strings Audit::names_of(const std::vector<std::size_t>& positions) const {
  Strings names;
  for (const std::size_t position : positions) names.push_back(tests[position].name);
  return names;
}

std::optional<std::set<Arc>> Audit::in_scope(const Coverage& coverage, const std::set<std::string>& test_files) const {
  std::set<Arc> chosen;
  for (const auto& phase : scope.phase == "all" ? Strings{"setup", "call", "teardown"} : Strings{scope.phase}) {
    const auto found = coverage.arcs.find(phase);
    if (found == coverage.arcs.end()) return std::nullopt;
    const std::string* file = nullptr;
    bool is_included = false;
    for (const auto& arc : found->second) {
      if (file == nullptr || *file != arc.file)
        is_included = scope.includes(arc.file) && !test_files.contains(arc.file);
      file = &arc.file;
      if (is_included) chosen.insert(chosen.end(), arc);
    }
  }
  return chosen;
}

std::set<std::string> Audit::test_files() const {
  std::set<std::string> files;
  for (const auto& test : tests) files.insert(test.spec.test.file);
  return files;
}

int Audit::exit_code() const {
  const bool any_red =
      std::ranges::any_of(tests, [](const AuditedTest& test) { return pawl::exit_code(test.first_run.verdict) == 1; });
  return std::max(report.exit_code(), static_cast<int>(any_red));
}

}  // namespace pawl
