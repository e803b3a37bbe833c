#include "proof/earlier_tree.hpp"

#include "proof/changes.hpp"
#include "store/manifest_file.hpp"
#include "toolbox/data_files.hpp"
#include "tree/role.hpp"
#include "undo/undo.hpp"

namespace pawl {
namespace {

/// The names and modules that the product had at `commit`, and that others have replaced throughout.
Renames renames_since(const Workspace& today, const Toolbox& tools, History& history, const std::string& commit,
                      const std::set<std::string>& files) {
  ChangedFiles changed(history, {commit, ""});
  Renames names;
  std::string old_product;
  std::string new_product;
  for (const auto& file : files) {
    const Role role = role_of(today.config, file);
    if (role == Role::prose || role == Role::pawl || tools.language_of(file) == nullptr) continue;
    const FileState now = today.state(file);
    if (now.is_file()) names.merge(replaced_names(lines_of(changed.before(file)), lines_of(now)));
    if (role == Role::test) continue;
    const auto product_in = [&](const FileState& state) {
      return !state.is_file() ? "" : file + "\n" + tools.product_in(file, state.bytes).value_or(state.bytes);
    };
    old_product += product_in(history.state(commit, file));
    new_product += product_in(now);
  }
  std::erase_if(names, [&](const auto& one) {
    return !has_word(old_product, one.first) || has_word(new_product, one.first) || has_word(old_product, one.second) ||
           !has_word(new_product, one.second);
  });
  return names;
}

/// Whatever a fix changed is product.
class TestSide {
 public:
  TestSide(const Workspace& today, const Toolbox& tools, Config then, const TestSpecs& tests)
      : today_(today), tools_(tools), then_(std::move(then)) {
    std::set<Strings> kinds;
    for (const TestSpec* test : tests) {
      for (const auto& hunk : test->proof.undo) fixed_.insert(hunk.file);
      for (const auto& [file, hash] : test->binding.files) used_.insert(file);
      if (!kinds.insert({test->framework_name(), test->target, fs::path(test->test.file).parent_path()}).second)
        continue;
      one_of_each_kind_.push_back(test);
      for (const auto& file : tools.reader(*test).runner_files(test->test)) used_.insert(file);
    }
  }

  [[nodiscard]] bool has(const std::string& file) const {
    // A change of the layout must not turn a helper into product code.
    const Role role = role_of(then_, file) == Role::test ? Role::test : role_of(today_.config, file);
    if (role != Role::other || fixed_.contains(file)) return role == Role::test;
    return file == config_file || used_.contains(file) || is_test_data(today_.config, file) ||
           contains(fs::path(file).filename().native(), "test") ||
           std::ranges::any_of(one_of_each_kind_, [&](const TestSpec* test) {
             return tools_.framework(*test).is_build_file(today_, *test, file);
           });
  }

 private:
  const Workspace& today_;
  const Toolbox& tools_;
  Config then_;
  std::set<std::string> fixed_;
  std::set<std::string> used_;
  TestSpecs one_of_each_kind_;
};

}  // namespace

EarlierTree earlier_tree(const Workspace& today, const Toolbox& tools, History& history, const std::string& commit,
                         const TestSpecs& tests) {
  const TestSide test_side(today, tools, history.config_at(commit).value_or(today.config), tests);
  std::set<std::string> files = history.files_of({commit, ""});
  for (const auto& staged : today.staged) files.insert(staged.first);
  EarlierTree tree;
  for (const auto& file : files) {
    // People add to generated tests, but one that is new is nothing to the others.
    if (test_side.has(file) || (looks_generated(today.config, file) && history.git()->blob_at(commit, file))) {
      tree.files[file] = history.state(commit, file);
      continue;
    }
    const FileState now = tools.may_hold_tests(file) ? today.state(file) : FileState::absent();
    if (!now.is_file() || !tools.product_in(file, now.bytes)) continue;
    // Such a file holds its own tests.
    const TestReader& reader = tools.reader(tools.hand_written(today, {file, ""}));
    const auto with_old_tests = reader.with_tests_of(file, now.bytes, history.state(commit, file).bytes);
    if (with_old_tests != reader.with_tests_of(file, now.bytes, now.bytes)) tree.files[file] = {with_old_tests.value()};
  }
  if (!tree.files.empty()) tree.names = renames_since(today, tools, history, commit, files);
  for (auto& [file, state] : tree.files) {
    if (state.is_file() && tools.language_of(file) != nullptr) state.bytes = renamed(state.bytes, tree.names);
  }
  std::erase_if(tree.files, [&](const auto& file) { return file.second == today.state(file.first); });
  return tree;
}

}  // namespace pawl
