#include "check/hand_written.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

Strings names_in(const Services& services, const std::string& file) {
  Strings names;
  for (const auto& test : services.tools.list_tests(file, services.workspace.read(file).value_or("")))
    names.push_back(test.name);
  return names;
}

std::vector<TestSpec> specs_for(const Services& services, const std::vector<TestRef>& tests) {
  std::vector<TestSpec> specs;
  specs.reserve(tests.size());
  for (const auto& test : tests)
    specs.emplace_back(services.tools.hand_written(services.workspace, test)).id = finding_id("", test.label());
  return specs;
}

}  // namespace

TestRef parse_test_name(const Services& services, const std::string& text) {
  const Workspace& workspace = services.workspace;
  const auto separator = text.find("::");
  const std::string given = text.substr(0, separator);
  const fs::path path = fs::exists(given)
                            ? fs::canonical(fs::absolute(given).parent_path()) / fs::path(given).filename()
                            : workspace.root / given;
  const TestRef test{relative_to(workspace.root, path).value_or(given),
                     separator == std::string::npos ? "" : text.substr(separator + 2)};
  if (!workspace.read(test.file)) {
    const Git* git = services.history.git();
    throw Error("the file " + given + " does not exist",
                git != nullptr && git->resolve(given)
                    ? "to adopt the tests that came after that revision, pass --since " + shell_quote(given)
                    : "name a test as FILE::TEST");
  }
  return services.tools.hand_written(services.workspace, test).test;
}

std::optional<std::string> parse_folder(const Workspace& workspace, const std::string& text) {
  const fs::path path = fs::exists(text) ? fs::path(text) : workspace.root / text;
  if (!fs::is_directory(path)) return std::nullopt;
  auto folder = relative_to(workspace.root, fs::canonical(path));
  if (!folder) throw Error(text + " lies outside the project", "name a folder of its tests");
  return folder;
}

Strings test_files_below(const Services& services, const std::string& folder) {
  Strings files = services.workspace.files();
  std::erase_if(files, [&](const std::string& file) {
    return (folder != "." && !is_below(file, folder)) || looks_generated(services.config(), file) ||
           has_control_character(file) || !services.tools.is_test_file(services.workspace, file);
  });
  return files;
}

std::vector<TestSpec> tests_in(const Services& services, const std::string& file) {
  std::vector<TestSpec> tests;
  for (const auto& name : names_in(services, file)) {
    // Finding a file's framework takes a look at all of it.
    tests.push_back(tests.empty() ? services.tools.hand_written(services.workspace, {file, name}) : tests.front());
    tests.back().test.name = name;
    tests.back().id = finding_id("", tests.back().test.label());
  }
  return tests;
}

std::vector<TestSpec> readable_tests_in(const Services& services, const std::string& file) {
  try {
    return tests_in(services, file);
  } catch (const Error&) {
    return {};
  }
}

std::vector<TestSpec> bind_tests(const Services& services, const std::vector<TestRef>& tests) {
  std::vector<TestSpec> specs = specs_for(services, tests);
  const std::vector<BoundTest> bound = services.tools.bind(services.workspace, addresses_of(specs));
  for (std::size_t i = 0; i < specs.size(); ++i) specs[i].binding = bound[i].binding.value_or(Binding());
  return specs;
}

std::vector<TestSpec> bind_hand_written(const Services& services, const Strings& names) {
  std::vector<TestRef> tests;
  std::set<TestRef> seen;
  const auto add = [&](const TestRef& given) {
    for (const auto& name : given.name.empty() ? names_in(services, given.file) : Strings{given.name}) {
      if (seen.insert({given.file, name}).second) tests.push_back({given.file, name});
    }
  };
  for (const auto& text : names) {
    const auto folder = parse_folder(services.workspace, text);
    const Strings files = folder ? test_files_below(services, *folder) : Strings();
    if (folder && files.empty()) throw Error(text + " holds no file of tests", "name a folder or a file of tests");
    for (const auto& file : files) add({file, ""});
    if (!folder) add(parse_test_name(services, text));
  }
  std::vector<TestSpec> specs = specs_for(services, tests);
  const std::vector<BoundTest> bound = services.tools.bind(services.workspace, addresses_of(specs));
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const TestRef& test = specs[i].test;
    if (!bound[i].problem.empty())
      throw Error(bound[i].problem.text, bound[i].problem.within("", "mend the file").next);
    if (!bound[i].binding) {
      throw Error(
          fmt::format("{} defines no test '{}'; one that a macro, a factory or an imported class makes cannot be bound",
                      test.file, test.name),
          suggest(test.name, names_in(services, test.file)));
    }
    specs[i].binding = bound[i].binding.value();
  }
  return specs;
}

}  // namespace pawl
