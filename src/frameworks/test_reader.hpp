#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/reason.hpp"
#include "model/test_spec.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Lines, counted from 1, that a part of a binding was made from. The part's name says in which file.
struct Span {
  std::string part;
  int first = 0;
  int last = 0;
};

template <typename Tokens>
Span span_of(const std::string& part, const Tokens& tokens) {
  return tokens.empty() ? Span{part} : Span{part, tokens.front().line, tokens.back().last_line};
}

/// A test as it stands in some tree.
struct BoundTest {
  std::optional<Binding> binding = {};  ///< Nothing if the file does not define the test.
  Reason problem = {};                  ///< Why the file cannot be read.
  std::string renamed_to = {};          ///< A test in the file that has the recorded body.
  Strings literals = {};         ///< Strings in the bound code, which may name data files; "*" if it lists a folder.
  std::vector<Span> spans = {};  ///< None for a file that is bound whole.
};

/// A test in some version of a file.
struct ListedTest {
  std::string name;
  std::string body;   ///< A hash of its own code, without its name.
  std::string whole;  ///< A hash of that and of what it uses from the same file.
};

/// Raised whenever a reader gives other hashes for the same files.
inline constexpr int binder_version = 1;

/// What the sources of one framework's tests say. It runs nothing from the repository, and never gives a pass.
/// Safe to share between threads.
class TestReader {
 public:
  virtual ~TestReader() = default;

  /// Whether a file of this name could hold one of its tests.
  [[nodiscard]] virtual bool may_hold_tests(const std::string& file) const = 0;
  /// Whether the hand-written tests of this version of such a file would be this framework's.
  [[nodiscard]] virtual bool recognizes(const std::string& /*file*/, const std::string& /*text*/) const { return true; }
  /// Whether a plain run would take hand-written tests from a file that it recognizes.
  [[nodiscard]] virtual bool is_test_file(const Workspace& /*tree*/, const std::string& /*file*/) const {
    return false;
  }

  /// The name under which a test of `text` is stored. That of one case stands for the whole test.
  [[nodiscard]] virtual std::string whole_test_name(const TestRef& given, const std::string& /*text*/) const {
    return given.name;
  }
  /// Whether the test is all of its file.
  [[nodiscard]] virtual bool is_whole_file(const TestRef& /*test*/) const { return false; }
  [[nodiscard]] virtual bool is_switched_off(const TestRef& /*test*/) const { return false; }
  /// The offset in `text` at which the test is defined, or npos.
  [[nodiscard]] virtual std::size_t find_definition(const std::string& text, const TestRef& test) const {
    return is_whole_file(test) && !text.empty() ? 0 : std::string::npos;
  }

  /// Throws if the text does not parse.
  virtual std::vector<ListedTest> list_tests(const std::string& /*file*/, const std::string& /*text*/) { return {}; }
  /// Hashes what each test depends on, settings and data aside.
  virtual std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) = 0;

  /// The test's file without what only other tests need, which may not exist in old code.
  virtual std::string isolate(const Workspace& tree, const TestRef& test) { return tree.read(test.file).value_or(""); }
  /// Where tests are costly to build: those of `files` that hold other tests than `kept`, without them.
  virtual FileTexts without_other_tests(const Workspace& /*tree*/, const std::vector<TestRef>& /*kept*/,
                                        const Strings& /*files*/) {
    return {};
  }
  /// For a file that holds tests beside the product: `code` with the tests of `donor` in place of its own.
  [[nodiscard]] virtual std::optional<std::string> with_tests_of(const std::string& /*file*/,
                                                                 const std::string& /*code*/,
                                                                 const std::string& /*donor*/) const {
    return std::nullopt;
  }

  /// The files that the runner looks for on its way to the test, whether or not they exist.
  [[nodiscard]] virtual Strings runner_files(const TestRef& /*test*/) const { return {}; }
  /// The runner's own part of such a file, which may hold the settings of other tools too.
  [[nodiscard]] virtual std::string runner_settings(const std::string& text) const { return text; }
};

}  // namespace pawl
