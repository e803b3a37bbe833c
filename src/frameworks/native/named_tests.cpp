#include <re2/re2.h>

#include "base/grouping.hpp"
#include "base/json.hpp"
#include "frameworks/native/cpp_binding.hpp"
#include "frameworks/native/readers.hpp"
#include "store/manifest_file.hpp"
#include "syntax/cpp_names.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// Whether the declaration can run code when the program starts, though no test names it.
bool acts_at_start(const CppSource& source, const Declaration& declaration) {
  const auto tokens = source.slice(declaration.begin, declaration.end);
  if (declaration.kind == Declaration::Kind::function)
    return declaration.name == "main" || is_in("constructor", tokens);
  if (declaration.kind != Declaration::Kind::other || declaration.is_member || tokens.empty()) return false;
  const std::string& first = tokens.front().text;
  return !is_one_of(first, {"using", "typedef", "template", "constexpr", "static_assert"}) &&
         !instantiates_tests(tokens.front());
}

/// Whether the file is nothing to the rest of its program: it has none of the `kept` tests, runs nothing at the start,
/// and offers the linker no function. A macro before an #include may make that header define main().
bool is_dispensable(const CppSource& source, const Strings& kept) {
  bool has_macro = false;
  return std::ranges::all_of(source.declarations(), [&](const Declaration& declaration) {
    if (const std::string test = test_name_of(source, declaration); !test.empty()) return !is_in(test, kept);
    const auto tokens = source.slice(declaration.begin, declaration.end);
    if (tokens.empty()) return true;
    const Token& first = tokens.front();
    has_macro = has_macro || !macro_name_of(first).empty();
    const bool is_exported = declaration.kind == Declaration::Kind::function && !declaration.is_member &&
                             !is_one_of(first.text, {"static", "inline", "template", "constexpr"});
    return !is_exported && !acts_at_start(source, declaration) && !instantiates_tests(first) &&
           (!has_macro || included_header(first).empty());
  });
}

/// Blanks, and does not cut, so that line numbers stay. A directive may matter further down.
void blank(const CppSource& source, std::size_t begin, std::size_t end, std::string& text) {
  for (const Token& token : source.slice(begin, end)) {
    for (std::size_t i = token.begin; i < token.end && token.kind != Token::Kind::directive; ++i)
      text[i] = text[i] == '\n' ? '\n' : ' ';
  }
}

void blank_other_tests(const CppSource& source, const Strings& kept, std::string& text) {
  for (const auto& declaration : source.declarations()) {
    const std::string test = test_name_of(source, declaration);
    // A REGISTER_ macro names each TYPED_TEST_P of its suite.
    if (!test.empty() && !is_in(test, kept) && declaration.name != "TYPED_TEST_P")
      blank(source, start_of_test(source, declaration), declaration.end, text);
  }
}

/// Frameworks whose tests are functions that a macro declares.
class NamedTests : public TestReader {
 public:
  [[nodiscard]] bool may_hold_tests(const std::string& file) const override { return is_cpp_source(file); }
  [[nodiscard]] bool is_test_file(const Workspace& /*tree*/, const std::string& /*file*/) const override {
    return true;
  }

  std::vector<ListedTest> list_tests(const std::string& /*file*/, const std::string& text) override {
    const CppSource source(text);
    std::map<std::string, std::string> helpers;
    for (const auto& declaration : source.declarations()) {
      if (!test_name_of(source, declaration).empty()) continue;
      for (const auto& name : declared_names(source, declaration))
        helpers[name] += spell(source.slice(declaration.begin, declaration.end));
    }
    std::vector<ListedTest> tests;
    std::set<std::string> names;
    for (const auto& declaration : source.declarations()) {
      const std::string name = test_name_of(source, declaration);
      if (name.empty() || !names.insert(name).second) continue;
      const std::string body = spell(source.slice(declaration.body, declaration.end));
      std::string whole = body;
      std::set<std::string> used;
      for (const auto& token : source.slice(start_of_test(source, declaration), declaration.end)) {
        if (helpers.contains(token.text) && used.insert(token.text).second) whole += helpers[token.text];
      }
      tests.push_back({name, short_hash(body), short_hash(whole)});
    }
    return tests;
  }

  std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) override {
    return bind_each(tree, regressions, [](CppBinder& binder, const TestSpec& regression, const Strings& harness) {
      const auto recorded = regression.binding.parts.find("test");
      return binder.bind(regression.test, harness, recorded == regression.binding.parts.end() ? "" : recorded->second);
    });
  }

  std::string isolate(const Workspace& tree, const TestRef& wanted) override {
    std::string text = tree.read(wanted.file).value_or("");
    const CppSource source(text);
    const Binding needed = CppBinder(tree).bind(wanted, {}, "").binding.value_or(Binding());
    blank_other_tests(source, {wanted.name}, text);
    const auto is_reached = [&](const std::string& name) { return needed.parts.contains("helper " + name); };
    for (const auto& declaration : source.declarations()) {
      const bool instantiates =
          declaration.kind == Declaration::Kind::other && instantiates_tests(source.tokens()[declaration.begin]);
      if (instantiates && std::ranges::none_of(declared_names(source, declaration), is_reached))
        blank(source, declaration.begin, declaration.end, text);
    }
    return text;
  }

  FileTexts without_other_tests(const Workspace& tree, const std::vector<TestRef>& kept,
                                const Strings& files) override {
    Strings names;
    for (const auto& test : kept) names.push_back(test.name);
    FileTexts texts;
    for (const auto& file : where(files, is_cpp_source)) {
      const FileState state = tree.state(file);
      if (!state.is_file() || !recognizes(file, state.bytes)) continue;
      const CppSource source(state.bytes);
      std::string& text = texts[file];
      if (!is_dispensable(source, names)) blank_other_tests(source, names, text = state.bytes);
    }
    return texts;
  }
};

class GoogleTest : public NamedTests {
 public:
  /// Unity's fixtures and CppUTest have a TEST macro too.
  [[nodiscard]] bool recognizes(const std::string& file, const std::string& text) const override {
    static const RE2 macro(R"((?m)(^|[{};])\s*(GTEST_|TYPED_)?TEST(_[FP])?\s*\(\s*\w+\s*,)", RE2::Latin1);
    return !file.ends_with(".c") && RE2::PartialMatch(clean_text(text), macro) && !contains(text, "TEST_GROUP");
  }

  [[nodiscard]] std::string whole_test_name(const TestRef& given, const std::string& /*text*/) const override {
    static const RE2 instance(R"(^\w*/([A-Za-z_])|/\w+)");
    std::string name = given.name;
    RE2::GlobalReplace(&name, instance, R"(\1)");
    return name;
  }

  [[nodiscard]] bool is_switched_off(const TestRef& test) const override { return contains(test.name, "DISABLED_"); }

  [[nodiscard]] std::size_t find_definition(const std::string& text, const TestRef& test) const override {
    const Strings name = split(test.name, ".");
    const RE2 head(
        R"((\(\s*)" + RE2::QuoteMeta(name.front()) + R"(\s*,\s*)" + RE2::QuoteMeta(name.back()) + R"(\s*\)))",
        RE2::Latin1);
    re2::StringPiece found;
    return RE2::PartialMatch(text, head, &found) ? found.data() - text.data() : std::string::npos;
  }
};

class TitledTests : public NamedTests {
 public:
  [[nodiscard]] bool recognizes(const std::string& file, const std::string& text) const override {
    if (file.ends_with(".c") || (!contains(text, "TEST_CASE") && !contains(text, "SCENARIO"))) return false;
    const CppSource source(text);
    return std::ranges::any_of(source.declarations(), [&](const Declaration& one) {
      return is_titled_test(one.name) && !test_name_of(source, one).empty();
    });
  }

  [[nodiscard]] std::size_t find_definition(const std::string& text, const TestRef& test) const override {
    const CppSource source(text);
    for (const auto& one : source.declarations()) {
      if (test_name_of(source, one) == test.name) return source.tokens()[start_of_test(source, one)].begin;
    }
    return std::string::npos;
  }
};

}  // namespace

std::unique_ptr<TestReader> make_gtest_reader() { return std::make_unique<GoogleTest>(); }

std::unique_ptr<TestReader> make_titled_reader() { return std::make_unique<TitledTests>(); }

}  // namespace pawl
