#include "check/moves.hpp"

#include "base/grouping.hpp"

namespace pawl {
namespace {

/// Whether the base had both tests, so that one is not the other after a move.
bool stood_side_by_side(const Services& services, const std::string& base, const TestSpec& regression,
                        const TestRef& other) {
  const auto had = [&](const TestRef& test) {
    const auto tests = services.tools.reader(regression)
                           .list_tests(test.file, services.history.git()->read(base, test.file).value_or(""));
    return std::ranges::any_of(tests, [&](const ListedTest& one) { return one.name == test.name; });
  };
  return !base.empty() && had(regression.test) && had(other);
}

/// The names under which the file may hold the test.
Strings candidates_in(const Services& services, const TestSpec& regression, const std::string& file,
                      const std::string& text) {
  Strings names{regression.test.name};
  try {
    for (const auto& test :
         regression.adopted() ? services.tools.reader(regression).list_tests(file, text) : std::vector<ListedTest>()) {
      if (TestRef{file, test.name}.short_name() == regression.test.short_name() && !is_in(test.name, names))
        names.push_back(test.name);
    }
  } catch (const Error&) {
    return {};
  }
  return names;
}

/// With `is_renamed`, it looks for the same body in every file of tests, which costs more.
std::vector<std::optional<TestRef>> search_files(const Services& services, const std::string& base,
                                                 const TestSpecs& lost, bool is_renamed) {
  const Workspace& workspace = services.workspace;
  std::vector<TestSpec> guesses;
  std::vector<std::size_t> owners;
  for (const auto& file : lost.empty() ? Strings() : workspace.files()) {
    std::optional<FileState> state;
    for (std::size_t i = 0; i < lost.size(); ++i) {
      if (!services.tools.reader(*lost[i]).may_hold_tests(file)) continue;
      if (!state) state = workspace.state(file);
      const bool is_whole_file = services.tools.reader(*lost[i]).is_whole_file(lost[i]->test);
      const bool has_name = is_whole_file || contains(state->bytes, lost[i]->test.short_name());
      if (!state->is_file() || has_name == is_renamed) continue;
      if (is_renamed && !services.tools.reader(*lost[i]).is_test_file(workspace, file)) continue;
      for (const auto& name : candidates_in(services, *lost[i], file, state->bytes)) {
        TestSpec& guess = guesses.emplace_back(*lost[i]);
        guess.test = {file, name};
        guess.binding.files.clear();
        owners.push_back(i);
      }
    }
  }
  const std::vector<BoundTest> bound = services.tools.bind(workspace, addresses_of(guesses));
  std::vector<std::optional<TestRef>> found(lost.size());
  std::vector<int> certainty(lost.size());
  for (std::size_t k = 0; k < guesses.size(); ++k) {
    const TestSpec& guess = guesses[k];
    const std::size_t i = owners[k];
    const auto& binding = bound[k].binding;
    const auto propose = [&](int level, const TestRef& test) {
      if (level > certainty[i]) found[i] = test;
      certainty[i] = std::max(certainty[i], level);
    };
    const bool has_same_name = !services.tools.reader(guess).is_whole_file(guess.test) ||
                               fs::path(guess.test.file).stem() == fs::path(lost[i]->test.file).stem();
    // A generated name is unique. A hand-written one may be another test's, unless the body is the same too.
    if (binding && (!guess.adopted() || binding->parts.at("test") == guess.binding.parts.at("test"))) {
      propose(3, guess.test);
    } else if (!bound[k].renamed_to.empty()) {
      const TestRef twin{guess.test.file, bound[k].renamed_to};
      if (!is_renamed || !stood_side_by_side(services, base, *lost[i], twin)) propose(2, twin);
    } else if (binding && has_same_name && services.config().on_edit == OnEdit::prove &&
               !stood_side_by_side(services, base, *lost[i], guess.test)) {
      propose(1, guess.test);
    }
  }
  return found;
}

}  // namespace

std::vector<std::optional<TestRef>> find_moved_tests(const Services& services, const std::string& base,
                                                     const TestSpecs& lost) {
  auto found = search_files(services, base, lost, false);
  // Two tests may have the same body, so only a proof can tell whether a nameless match is the test.
  const Positions open = where(all_positions(lost.size()), [&](std::size_t i) {
    return !found[i] && lost[i]->adopted() && services.config().on_edit == OnEdit::prove;
  });
  const auto renamed = search_files(services, base, pick(lost, open), true);
  for (std::size_t k = 0; k < open.size(); ++k) found[open[k]] = renamed[k];
  return found;
}

}  // namespace pawl
