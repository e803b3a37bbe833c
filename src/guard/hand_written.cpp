#include "guard/hand_written.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/paths.hpp"
#include "targets/all/backends.hpp"

namespace pawl {

TestRef parse_test_name(const Workspace& workspace, const std::string& text) {
  const auto separator = text.find("::");
  const std::string given = text.substr(0, separator);
  const fs::path path = fs::exists(given)
                            ? fs::canonical(fs::absolute(given).parent_path()) / fs::path(given).filename()
                            : workspace.root / given;
  TestRef test{relative_to(workspace.root, path).value_or(given),
               separator == std::string::npos ? "" : text.substr(separator + 2)};
  if (!workspace.read(test.file)) throw Error(given + " does not exist", "name a test as FILE::TEST");
  static const RE2 pytest_case(R"(\[.*)");
  static const RE2 gtest_case(R"(^\w+/([A-Za-z_])|/\w+)");
  RE2::GlobalReplace(&test.name, kind_of_test_file(test.file) == "python" ? pytest_case : gtest_case,
                     test.file.ends_with(".py") ? "" : R"(\1)");
  return test;
}

std::vector<Manifest> bind_hand_written(const Workspace& workspace, const Strings& names) {
  Backends backends(workspace);
  std::vector<Manifest> manifests;
  std::set<TestRef> seen;
  for (const auto& text : names) {
    const TestRef given = parse_test_name(workspace, text);
    const std::string kind = kind_of_test_file(given.file);
    for (const auto& name : given.name.empty() ? backends[kind].list_tests(given.file) : Strings{given.name}) {
      const TestRef test{given.file, name};
      if (seen.insert(test).second)
        manifests.push_back({.id = finding_id("", test.label()), .kind = kind, .test = test});
    }
  }
  const std::vector<BoundTest> bound = backends.bind(addresses_of(manifests));
  for (std::size_t i = 0; i < manifests.size(); ++i) {
    const TestRef& test = manifests[i].test;
    if (!bound[i].problem.empty()) throw Error(bound[i].problem, "mend the file");
    if (!bound[i].binding) {
      throw Error(
          fmt::format("{} defines no test '{}'; one that a macro, a factory or an imported class makes cannot be bound",
                      test.file, test.name),
          suggest(test.name, backends[manifests[i].kind].list_tests(test.file)));
    }
    manifests[i].binding = bound[i].binding.value();
  }
  return manifests;
}

}  // namespace pawl
