#include "check/changed_tests.hpp"

#include "base/paths.hpp"
#include "check/hand_written.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

std::vector<ListedTest> tests_of(const Services& services, const std::string& file, const FileState& state) {
  try {
    const bool has_tests =
        state.is_file() && services.tools.is_test_file(services.workspace.trial({{file, state}}), file);
    return has_tests ? services.tools.list_tests(file, state.bytes) : std::vector<ListedTest>();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

ChangedTests find_changed_tests(const Services& services, const Change& change) {
  ChangedTests found;
  std::set<std::string> earlier;
  std::vector<std::pair<std::string, ListedTest>> later;
  for (const auto& file : services.history.files_of(change)) {
    const Role role = role_of(services.config(), file);
    if (role == Role::pawl || file == config_file) continue;
    if (has_control_character(file)) {
      found.left_out.push_back(file);
      continue;
    }
    const bool is_test_side = role == Role::test;
    // Beyond the project, or in a hidden folder such as that of the CI jobs, a name like tests.yml means nothing.
    if (is_test_side && !file.starts_with('.') && services.history.state(change.after, file).is_file())
      found.unread.push_back(file);
    const bool may_hold_tests = !file.starts_with("../") && services.tools.may_hold_tests(file);
    const std::size_t known = later.size();
    if (may_hold_tests) {
      for (const auto& test : tests_of(services, file, services.history.state(change.before, file)))
        earlier.insert(test.whole);
      for (auto& test : tests_of(services, file, services.history.state(change.after, file)))
        later.emplace_back(file, std::move(test));
    }
    const auto examples_at = [&](const std::string& commit) {
      return services.tools.hash_of_examples(services.config(), file, services.history.state(commit, file).bytes);
    };
    if (is_test_side || !may_hold_tests) continue;
    const bool is_all_tests =
        later.size() > known && !services.tools.product_in(file, services.history.state(change.after, file).bytes);
    if (is_all_tests || examples_at(change.before) != examples_at(change.after)) found.unread.push_back(file);
  }
  for (const auto& [file, test] : later) {
    if (!earlier.contains(test.whole)) found.tests.push_back({{file, test.name}, test.body});
  }
  for (const auto& test : found.tests) std::erase(found.unread, test.place.file);
  return found;
}

std::vector<TestRef> find_added_tests(const Services& services, const std::string& commit) {
  std::vector<TestRef> added;
  try {
    for (const auto& file : services.history.files_of({commit, ""})) {
      if (file.starts_with("../") || has_control_character(file) || !services.tools.may_hold_tests(file)) continue;
      const auto old = tests_of(services, file, services.history.state(commit, file));
      for (const auto& test : tests_of(services, file, services.workspace.state(file))) {
        if (std::ranges::count(old, test.name, &ListedTest::name) == 0) added.push_back({file, test.name});
      }
    }
  } catch (const Error&) {
    return {};
  }
  return added;
}

const std::vector<ListedTest>& TodaysTests::tests_in(const std::string& file) {
  const auto [entry, is_new] = listed_.try_emplace(file);
  if (is_new) entry->second = tests_of(services_, file, services_.workspace.state(file));
  return entry->second;
}

std::optional<TestRef> TodaysTests::find(const ChangedTests::Test& old) {
  if (std::ranges::count(tests_in(old.place.file), old.place.name, &ListedTest::name) > 0) return old.place;
  if (!files_) files_ = test_files_below(services_, ".");
  std::vector<TestRef> namesakes;
  std::optional<TestRef> same_body;
  for (const auto& file : *files_) {
    for (const auto& test : tests_in(file)) {
      const TestRef place{file, test.name};
      const bool is_whole_file =
          test.body == test.whole &&
          services_.tools.reader(services_.tools.hand_written(services_.workspace, {file, ""})).is_whole_file(place);
      const bool has_name = is_whole_file ? fs::path(file).filename() == fs::path(old.place.file).filename()
                                          : place.short_name() == old.place.short_name();
      if (test.body == old.body && (!same_body || has_name)) same_body = place;
      if (has_name) namesakes.push_back(place);
    }
  }
  if (same_body) return same_body;
  if (namesakes.size() > 1) std::erase_if(namesakes, [&](const TestRef& test) { return test.name != old.place.name; });
  return namesakes.size() == 1 ? std::optional(namesakes.front()) : std::nullopt;
}

}  // namespace pawl
